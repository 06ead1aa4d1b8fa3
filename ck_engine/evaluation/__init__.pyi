# What `tuning` may use. These names are not public API.
from .families.lines import GAP_BUCKETS as GAP_BUCKETS, gap_value_2003 as gap_value_2003
from .family import FamilyTable as FamilyTable, tabulate as tabulate
from .feature_set import (
    DEFENSE as DEFENSE,
    SEATS as SEATS,
    base_name as base_name,
    family_of as family_of,
    matrix_of as matrix_of,
    select as select,
)
from .presets import preset as preset
from .states import (
    DROPS as DROPS,
    PHASES as PHASES,
    VIEWS as VIEWS,
    ZUGZWANG_COUNTERS as ZUGZWANG_COUNTERS,
    states_of as states_of,
)
from .weights import (
    Floats as Floats,
    base_names as base_names,
    base_of as base_of,
    is_defensive as is_defensive,
)
from .weights_file import (
    FILE_NAME as FILE_NAME,
    from_document as from_document,
    to_document as to_document,
)
