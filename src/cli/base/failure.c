#include "base/failure.h"

#include <stdio.h>

void failure_set(failure *self, int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vsnprintf(self->message, sizeof self->message, format, values);
    va_end(values);
    self->status = status;
}

void failure_from_library(failure *self, const char *place) {
    int status = self->library.status == BAGWISE_ERROR_OPTION ? EXIT_USAGE : EXIT_FAILED;
    failure_set(self, status, "%s%s%s", place ? place : "", place ? ": " : "",
                self->library.message);
}
