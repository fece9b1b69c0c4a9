#include "failure.h"

enum { LONGEST_PLACE = 400 };

void blame(bagwise_error *why, const char *place) {
    if (!place || why->status == BAGWISE_ERROR_MEMORY)
        return;
    /* A long path loses its start, so that the cause still fits. */
    const char *shown = place + strlen(place) - bw_min(strlen(place), LONGEST_PLACE);
    while (shown > place && (*shown & 0xc0) == 0x80)
        shown++;
    bagwise_error cause = *why;
    bw_describe(why, cause.status, "%s%s: %s", shown > place ? "…" : "", shown, cause.message);
    why->system_error = cause.system_error;
}
