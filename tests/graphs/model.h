#ifndef TESTS_GRAPHS_MODEL_H
#define TESTS_GRAPHS_MODEL_H

#include "world.h"

enum { MAP_CAPACITY = 26000, QUEUE_CAPACITY = 15000 };

/* The world after so many rounds, from plain arrays of counts. For the map and for the queue, it
 * counts the rounds that have room after one that had none. */
const world *model_world(uint64_t rounds, uint64_t *recoveries);

#endif
