/* Abseil's B-tree as an engine of sl-bench. One thread writes, and all read. */
#include <absl/container/btree_map.h>

#define ORDERED_MAP absl::btree_map
#define ENGINE_NAME "btree"
#include "../examples/map_engine.cc" // NOLINT(bugprone-suspicious-include)
