"""The extension. Each function that takes a Call is one of the library's, and releases the GIL."""

from collections.abc import Callable
from typing import Any, Self, TypeVar, final

from ._forms import Capsule, Form, Shape
from ._kinds import Kind

_Call = TypeVar("_Call", bound=Call)
VERSION: str
MOST_SORTED: int
MOST_SPLITTERS: int

@final
class Column:
    """A gpc_column of an array's items, in row-major order."""

    descending: bool
    nulls_first: bool
    scale: int
    @property
    def array(self) -> Any: ...
    @property
    def form(self) -> Form: ...
    @property
    def shape(self) -> Shape: ...
    @property
    def validity(self) -> Column | None: ...
    @property
    def ordinal(self) -> int: ...
    @property
    def address(self) -> int: ...
    @property
    def length(self) -> int: ...
    @property
    def stride(self) -> int: ...
    @property
    def first_bit(self) -> int: ...
    def copy(self) -> Column: ...
    def reinterpreted(self, form: Form, shape: Shape, /) -> Column: ...
    def parted(self, offsets: Column, array: Any, form: Form, shape: Shape, /) -> Column: ...
    def set_validity(self, bitmap: Column, first_bit: int, /) -> None: ...

class Call:
    """A gpc_context. `allocate` gives scratch, and `waits` makes each call end before it returns."""

    def __new__(
        cls,
        kind: Kind,
        device: Capsule,
        ordinal: int,
        stream: int,
        allocate: Callable[[int], Column] | None,
        waits: bool,
        /,
    ) -> Self: ...
    @property
    def kind(self) -> Kind: ...
    @property
    def ordinal(self) -> int: ...
    @property
    def stream(self) -> int: ...
    def prepare(self, name: str, columns: tuple[Column, ...], flags: int, /) -> tuple[Capsule, int]:
        """The groups or the pairs that an operation works on, and their count, or 0 if the call does not wait.

        A join's columns are the left side's and then the right's.
        """

    def run(
        self,
        name: str,
        inputs: tuple[Column | None, ...],
        outputs: tuple[Column | None, ...],
        settings: tuple[int, ...] = ...,
        shares: tuple[float, ...] = ...,
        of: Capsule = ...,
        /,
    ) -> None:
        """An output that is not wanted is None. Those marked * work on what was prepared.

        operation         inputs                 outputs                         settings
        sort              keys..., [offsets]     keys..., indices                row length
        sort_pairs        keys..., values, [offsets]  keys..., values
        search            sorted, keys, [index]  ranks                           upper
        top_k, kth        items                  values, indices                 row length, k
        quantiles         items, [shares]        quantiles                       row length, method, omits NaNs
        rolling_quantile  items, [share]         quantiles                       window, method, least count
        ranks             items                  ranks                           row length, method, omits NaNs
        cast              items                  items
        isin              items, wanted          flags
        merge             first, second          merged, sources
        join_asof         left..., right...      rows                            direction, strict, [type, bits]
        join*, join_overlaps*                    left rows, right rows
        unique*                                  firsts, inverse, counts, [keys...]
        group_reduce*     values                 results                         reduction
        group_quantiles*  values, [shares]       quantiles                       0, method
        group_ranks*      values                 ranks                           method
        group_top_k*      values                 values, rows                    k
        """

# Each view is None unless one stride leads through all items, and they are aligned.
def view_buffer(array: Any, form: Form, /) -> Column | None: ...
def view_dlpack(array: Any, form: Form, capsule: Capsule, /) -> Column | None: ...
def view_tensor(array: Any, form: Form, /) -> Column | None: ...
def serve_tensors(
    tensor_type: type,
    exchange: Capsule,
    guards: tuple[Callable[[], object], ...],
    is_negated: Callable[[Any], bool],
    places: dict[int, tuple[Kind, Capsule, tuple[Form | None, ...]]],
    /,
) -> bool:
    """From now on take_tensors serves that type, if no guard is true. Each place's forms go by gpc_type."""

def take_tensors(call_type: type[_Call], arrays: tuple[Any, ...], /) -> tuple[_Call, *tuple[Column, ...]] | None: ...
def arrow_format(schema: Capsule, /) -> tuple[str, bool]:
    """The format, and whether there is a dictionary."""

def arrow_layout(array: Capsule, /) -> tuple[int, int, int, tuple[int, ...]]:
    """The length, the offset, the count of nulls and the buffers' addresses."""

def arrow_chunks(stream: Capsule, /) -> tuple[tuple[str, bool], list[Capsule]]: ...
def arrow_pack_views(array: Capsule, offsets: Column, data: Column | None, /) -> None: ...
def open_device(ordinal: int, allocator: object, /) -> Capsule: ...
def allocate(call: Call, ordinal: int, size: int, form: Form, /) -> Column: ...
def memory_bytes(call: Call, /) -> int: ...
def xla_handler(on_gpu: bool, /) -> Capsule: ...
def wait_for(call: Call, /) -> None: ...

# Columns.
def take(call: Call, source: Column, indices: Column, to: Column, /) -> None: ...
def take_offsets(call: Call, source: Column, indices: Column, offsets: Column, /) -> int: ...
def round_items(call: Call, source: Column, rounding: int, to: Column, found: Column | None, /) -> None: ...
def round_ranges(call: Call, lows: Column, highs: Column, to_lows: Column, to_highs: Column, /) -> None: ...

# A Searcher's index.
def index_bytes(call: Call, ordered: Column, /) -> int: ...
def index_column(call: Call, ordered: Column, index: Column, /) -> None: ...

# The structures. A check gives the size, and whether a call has lacked room.
def map_create(
    call: Call,
    key_type: int,
    value_type: int,
    capacity: int,
    batch: int,
    max_bytes: int,
    next_row: int,
    lock_free: bool,
    /,
) -> Capsule: ...
def map_snapshot(call: Call, handle: Capsule, /) -> Capsule: ...
def map_check(call: Call, handle: Capsule, has_capacity: bool, asks: bool, /) -> tuple[int, bool]: ...
def map_describe(call: Call, handle: Capsule, /) -> tuple[int, int, int, int]: ...
def map_reserve(call: Call, handle: Capsule, size: int, batch: int, /) -> None: ...
def map_clear(call: Call, handle: Capsule, /) -> None: ...
def map_trim(call: Call, handle: Capsule, /) -> None: ...
def map_rebuild(call: Call, handle: Capsule, /) -> None: ...
def map_apply(
    call: Call,
    handle: Capsule,
    write: int,
    count: int,
    ops: Column | None,
    keys: Column,
    values: Column | None,
    highs: Column | None,
    hits: Column | None,
    result_keys: Column | None,
    result_values: Column | None,
    changed: Column | None,
    served: Column | None,
    /,
) -> None: ...
def map_read(
    call: Call,
    handle: Capsule,
    name: str,
    count: int,
    sought: Column | None,
    keys: Column | None,
    values: Column | None,
    found: Column,
    /,
) -> None: ...
def map_count(
    call: Call, handle: Capsule, count: int, keys: Column, highs: Column | None, counts: Column, /
) -> None: ...
def map_scan(
    call: Call,
    handle: Capsule,
    count: int,
    starts: Column,
    limit: int,
    keys: Column,
    values: Column | None,
    counts: Column,
    /,
) -> None: ...
def map_ranges(
    call: Call,
    handle: Capsule,
    count: int,
    lows: Column,
    highs: Column,
    offsets: Column,
    room: int,
    keys: Column | None,
    values: Column | None,
    /,
) -> None: ...
def map_export(call: Call, handle: Capsule, room: int, keys: Column, values: Column | None, /) -> None: ...
def queue_create(
    call: Call, key_type: int, value_type: int, capacity: int, max_bytes: int, largest: bool, /
) -> Capsule: ...
def queue_check(call: Call, handle: Capsule, has_capacity: bool, asks: bool, /) -> tuple[int, bool]: ...
def queue_describe(call: Call, handle: Capsule, /) -> tuple[int, int, int]: ...
def queue_reserve(call: Call, handle: Capsule, size: int, /) -> None: ...
def queue_clear(call: Call, handle: Capsule, /) -> None: ...
def queue_apply(
    call: Call,
    handle: Capsule,
    push_count: int,
    push_keys: Column | None,
    push_values: Column | None,
    pop_count: int = 0,
    pop_keys: Column | None = None,
    pop_values: Column | None = None,
    popped: Column | None = None,
    bound: Column | None = None,
    peeks: bool = False,
    /,
) -> None: ...
def model_fit(
    call: Call, key_type: int, count: int, keys: Column, sample: int, seed: int, extremes: bool, /
) -> Capsule: ...
def model_load(call: Call, file: bytes, /) -> tuple[Capsule, int]: ...
def model_save(call: Call, handle: Capsule, /) -> bytes: ...
def model_evaluate(call: Call, handle: Capsule, count: int, keys: Column, span: int, results: Column, /) -> None: ...
def model_quantiles(call: Call, handle: Capsule, count: int, keys: Column, /) -> None: ...
def partition(
    call: Call,
    key_type: int,
    count: int,
    keys: Column,
    splitter_count: int,
    splitters: Column,
    parted: Column,
    places: Column,
    counts: Column,
    /,
) -> None: ...
