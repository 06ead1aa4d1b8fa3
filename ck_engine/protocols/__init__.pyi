# What `tuning` may use. These names are not public API.
from . import connectk as connectk, gomocup as gomocup, two_connect_two as two_connect_two
from .nearest import distance as distance
from .streams import FALLBACK_NOTICE as FALLBACK_NOTICE
