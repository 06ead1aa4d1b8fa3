# What `tuning` may use. These names are not public API.
from .families.glossary import (
    EXAMPLES as EXAMPLES,
    HOW_FEATURES_COUNT as HOW_FEATURES_COUNT,
    METHOD_TERMS as METHOD_TERMS,
    SEARCH_TERMS as SEARCH_TERMS,
    STATISTICAL_TERMS as STATISTICAL_TERMS,
    game_terms as game_terms,
    glossary as glossary,
    terms_in as terms_in,
)
from .families.lines import GAP_BUCKETS as GAP_BUCKETS, gap_value_2003 as gap_value_2003
from .family import FamilyTable as FamilyTable, tables_of as tables_of
from .feature_set import (
    DEFENSE as DEFENSE,
    CustomFamilies as CustomFamilies,
    Feature as Feature,
    base_name as base_name,
    family_of as family_of,
    matrix_of as matrix_of,
    select as select,
    tuple_terms as tuple_terms,
    with_defense_names as with_defense_names,
)
from .presets import PRESETS as PRESETS, preset as preset
from .search_settings import (
    SETTINGS as SETTINGS,
    Settings as Settings,
    checked_settings as checked_settings,
    is_large as is_large,
    usual_settings as usual_settings,
)
from .states import States as States, states_of as states_of
from .states.board import column_counters as column_counters
from .states.gaps import tallies as tallies
from .states.kind import VIEWS as VIEWS, Term as Term
from .states.shapes import default_shapes as default_shapes
from .states.tuples import SECTION_PREFIX as SECTION_PREFIX
from .tables import MAX_EVALUATION as MAX_EVALUATION, Tables as Tables
from .tuple_family import (
    SEATS as SEATS,
    TUPLES as TUPLES,
    is_tuple as is_tuple,
    tuple_board as tuple_board,
    tuple_meaning as tuple_meaning,
)
from .weights import (
    Floats as Floats,
    base_names as base_names,
    base_of as base_of,
    from_document as from_document,
    is_defensive as is_defensive,
    to_document as to_document,
    tuples_of as tuples_of,
)
from .weights_file import FILE_NAME as FILE_NAME, text_of as text_of
