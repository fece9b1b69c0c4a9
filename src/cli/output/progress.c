#include "os/paths.h"
#include "os/system.h"
#include "output/numbers.h"
#include "output/screen.h"
#include "output/text.h"

enum { BAR_COLUMNS = 24 };
static const double redraw_delay = 0.1;

static bool is_due_within(const screen *log, double seconds) {
    return log->terminal && !log->muted && bw_seconds() + seconds >= log->progress_due;
}

static void draw(screen *log, bagwise_text line) {
    SCOPED_BUFFER out = {0};
    line = text_fit(line, log->width - 1);
    bw_format(&out, "\r%.*s\033[K", (int)line.size, line.data);
    (void)bw_file_write(log->descriptor, out.items, out.count);
    log->shows_progress = line.size > 0;
}

void progress_update(screen *log, uint64_t done, uint64_t total, const char *activity,
                     uint64_t documents) {
    if (!is_due_within(log, 0))
        return;
    SCOPED_BUFFER line = {0};
    bw_format(&line, "%s  ", activity);
    if (total > 0) {
        double share = done < total ? ratio(done, total) : 1;
        phrase blocks = bar(share, BAR_COLUMNS);
        bw_put(&line, blocks.text);
        bw_repeat(&line, "·", BAR_COLUMNS - text_width(bw_text_of(blocks.text)));
        bw_format(&line, " %3.0f%%  ", 100 * share);
    }
    bw_put(&line, counted(documents, "document").text);
    draw(log, bw_buffer_text(&line));
    log->progress_due = bw_seconds() + redraw_delay;
}

void progress_step(screen *log, const char *activity) {
    if (is_due_within(log, redraw_delay))
        draw(log, bw_text_of(phrase_of("%s…", activity).text));
}

void progress_erase(screen *log) {
    if (log->shows_progress)
        draw(log, bw_text_of(""));
}
