/* The items of all steps, each file after those that it uses. Included once for each width. */

/* clang-format off */
#include "skiplist/pass/operation.h"
#include "skiplist/pass/fill.h"
#include "skiplist/read/rank.h"
#include "skiplist/read/query.h"
#include "skiplist/rebuild/directory.h"
#include "skiplist/rebuild/plan.h"
#include "skiplist/rebuild/tiles.h"
#include "skiplist/rebuild/slab.h"
#include "skiplist/snapshot/share.h"
#include "skiplist/write/order.h"
#include "skiplist/write/capacity.h"
#include "skiplist/write/range.h"
/* clang-format on */
