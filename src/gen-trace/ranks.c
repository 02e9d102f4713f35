/* Rejection-inversion (Hoermann and Derflinger, 1996): invert the integral of the hat x^-theta,
 * round, and reject the sliver by which the hat exceeds the rank's weight. It is exact, and needs
 * no sum over the ranks. */
#include "gen-trace/ranks.h"

#include "gen-trace/domain.h"

#include <math.h>

/* From this rank on the sliver is thinner than the rounding error of the test for it. */
#define SLIVER_VANISHES 0x1p20

/* The integral of the hat from 1 to x. expm1 and log1p keep it accurate near a theta of 1. */
static double area(double theta, double x)
{
    return theta == 1 ? log(x) : expm1((1 - theta) * log(x)) / (1 - theta);
}

static double area_inverse(double theta, double y)
{
    return exp(theta == 1 ? y : log1p(fmax((1 - theta) * y, -1)) / (1 - theta));
}

/* The least area at which `rank` is accepted. */
static double threshold(double theta, double rank)
{
    return area(theta, rank + 0.5) - pow(rank, -theta);
}

zipf_law zipf_of(double theta, uint64_t ranks)
{
    return (zipf_law){.theta = theta,
                      .ranks = ranks,
                      .first_area = threshold(theta, 1),
                      .last_area = area(theta, (double)ranks + 0.5),
                      .squeeze = 2 - area_inverse(theta, threshold(theta, 2))};
}

uint64_t zipf_draw(const zipf_law *law, random_stream *stream)
{
    for (;;) {
        double y = law->first_area + random_unit(stream) * (law->last_area - law->first_area);
        double x = area_inverse(law->theta, y);
        if (x < 1.5)
            return 1;
        if (!(x < 0x1p64))
            continue;
        wide rank = blurred_floor(x + 0.5, stream);
        if (rank > law->ranks)
            continue;
        double real = (double)(uint64_t)rank;
        if (x > SLIVER_VANISHES || real - x <= law->squeeze || y >= threshold(law->theta, real))
            return (uint64_t)rank;
    }
}
