/* The GPU's side of each header's loops. */
#include "sort/columns.h"
#include "sort/vetting.h"
