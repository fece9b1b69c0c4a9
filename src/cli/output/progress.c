#include "output/progress.h"

#include <time.h>

#include "output/numbers.h"
#include "output/text.h"

enum { BAR_COLUMNS = 24 };
static const double first_delay = 0.4;
static const double redraw_delay = 0.1;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

progress progress_start(const screen *log) {
    return (progress){.log = log, .due = now() + first_delay};
}

static bool is_due_within(const progress *self, double seconds) {
    return self->log->terminal && !self->log->muted && now() + seconds >= self->due;
}

static void draw(progress *self, bagwise_text line) {
    bagwise_buffer out = {0};
    line = text_fit(line, self->log->width - 1);
    bw_format(&out, "\r%.*s\033[K", (int)line.size, line.data);
    write_all(self->log->descriptor, bw_buffer_text(&out));
    bagwise_buffer_release(&out);
    self->drawn = line.size > 0;
}

void progress_update(progress *self, uint64_t done, uint64_t total, const char *activity,
                     uint64_t documents) {
    if (!is_due_within(self, 0))
        return;
    bagwise_buffer line = {0};
    bw_format(&line, "%s  ", activity);
    if (total > 0) {
        double share = done < total ? ratio(done, total) : 1;
        phrase blocks = bar(share, BAR_COLUMNS);
        bw_put(&line, blocks.text);
        bw_repeat(&line, "·", BAR_COLUMNS - text_width(bw_text_of(blocks.text)));
        bw_format(&line, " %3.0f%%  ", 100 * share);
    }
    bw_put(&line, counted(documents, "document").text);
    draw(self, bw_buffer_text(&line));
    bagwise_buffer_release(&line);
    self->due = now() + redraw_delay;
}

void progress_step(progress *self, const char *activity) {
    if (is_due_within(self, redraw_delay))
        draw(self, bw_text_of(phrase_of("%s…", activity).text));
}

void progress_erase(progress *self) {
    if (self->drawn)
        draw(self, bw_text_of(""));
}
