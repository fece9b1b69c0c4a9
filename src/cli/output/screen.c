#include "output/screen.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "mapping.h"
#include "options.h"
#include "os/paths.h"
#include "os/program.h"
#include "os/system.h"
#include "output/text.h"
#include "read/read.h"

/* Blue and orange stay apart for colour-blind readers, and "against" is underlined as well. */
static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",
    [STYLE_FAINT] = "2",
    [STYLE_WARNING] = "33",
    [STYLE_ERROR] = "1;31",
    [STYLE_FOR] = "38;5;33",
    [STYLE_AGAINST] = "38;5;166",
    [STYLE_SHADE_FOR] = "38;5;16;48;5;195",
    [STYLE_SHADE_FOR + 1] = "38;5;16;48;5;153",
    [STYLE_SHADE_FOR + 2] = "38;5;16;48;5;75",
    [STYLE_SHADE_AGAINST] = "4;38;5;16;48;5;230",
    [STYLE_SHADE_AGAINST + 1] = "4;38;5;16;48;5;223",
    [STYLE_SHADE_AGAINST + 2] = "4;38;5;16;48;5;215",
};

screen screen_open(int descriptor) {
    screen self = {.descriptor = descriptor,
                   .terminal = isatty(descriptor),
                   .name = "standard output",
                   .width = SIZE_MAX};
    bw_facts facts;
    self.file = bw_file_facts(descriptor, &facts) == 0 && facts.kind == BW_PLAIN_FILE;
    if (self.terminal) {
        struct winsize size = {0};
        bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
        self.width = known ? bw_max(size.ws_col, 20) : 80;
        const char *no_colour = getenv("NO_COLOR");
        const char *kind = getenv("TERM");
        self.colour = !(no_colour && *no_colour) && !(kind && strcmp(kind, "dumb") == 0);
    }
    return self;
}

screen screen_open_log(void) {
    screen self = screen_open(STDERR_FILENO);
    self.is_log = true;
    self.progress_due = bw_seconds() + 0.4; /* short work shows none */
    return self;
}

bool screen_redirect(screen *self, const char *path, const bagwise_output_rules *rules,
                     bagwise_error *why) {
    /* A device or a pipe cannot be replaced, only written to. */
    bool is_file = !bw_path_is(path, BW_DEVICE) && !bw_path_is(path, BW_PIPE);
    *self = is_file ? (screen){.descriptor = -1, .file = true, .width = SIZE_MAX}
                    : screen_open(open(path, O_WRONLY | O_CLOEXEC));
    self->name = path;
    self->compresses = read_name_is_packed(path);
    return is_file ? succeeded(bagwise_output_open(path, rules, &self->replacement, why), path, why)
                   : self->descriptor >= 0 || FAIL(why, "%s: %s", path, strerror(errno));
}

/* Compressed files may follow one another in one, and a file with no text must still be one. */
static bool compress_rest(screen *self, bagwise_error *why) {
    bool done = read_compress(self->name, &self->text, self->compressed, why) == BAGWISE_OK;
    self->compressed = self->text.count;
    return done;
}

bool screen_compress(screen *self, bagwise_error *why) {
    return !self->compresses || self->compressed == self->text.count || compress_rest(self, why);
}

bool screen_commit(screen *self, bagwise_error *why) {
    return (!self->compresses || compress_rest(self, why)) && screen_flush(self, why) &&
           (!self->replacement ||
            succeeded(bagwise_output_commit(self->replacement, why), self->name, why));
}

void screen_close(screen *self) {
    bagwise_output_free(self->replacement);
    bagwise_buffer_release(&self->text);
    *self = (screen){.muted = true};
}

void screen_styled(screen *self, style look, bagwise_text text) {
    bool coloured = self->colour && look != STYLE_PLAIN && text.size > 0;
    if (coloured)
        bw_format(&self->text, "\033[%sm", style_codes[look]);
    bw_put_bytes(&self->text, text.data, text.size);
    if (coloured)
        bw_put(&self->text, "\033[0m");
}

void screen_newline(screen *self) {
    bw_put(&self->text, "\n");
    self->column = self->word_column = self->indent = 0;
}

void screen_indent(screen *self, size_t column) {
    bw_repeat(&self->text, " ", column - self->column);
    self->column = self->indent = column;
}

static void add_to_line(screen *self, style look, bagwise_text part) {
    screen_styled(self, look, part);
    self->column += text_width(part);
    const char *space = bw_find_last(part.data, ' ', part.size);
    if (space) {
        bagwise_text word = {space + 1, (size_t)(part.data + part.size - space - 1)};
        self->word_column = self->column - text_width(word);
    }
}

/* A word may come in several styles, as "twice" and "," do. This moves down its first pieces. */
static void carry_word(screen *self) {
    size_t width = self->column - self->word_column;
    size_t end = self->text.count;
    if (!bw_extend(&self->text, self->indent))
        return;
    char *space = bw_find_last(self->text.items, ' ', end);
    char *word = space + 1;
    memmove(word + self->indent, word, (size_t)((char *)self->text.items + end - word));
    memset(word, ' ', self->indent);
    *space = '\n';
    self->column = self->indent + width;
    self->word_column = 0;
}

/* What goes on this line: whole words, or part of one that no line could hold. */
static bagwise_text next_line(const screen *self, bagwise_text text) {
    bagwise_text part = text_fit(text, self->width - bw_min(self->column, self->width));
    if (part.size == text.size)
        return part;
    const char *space = bw_find_last(text.data, ' ', part.size + 1);
    if (space)
        part.size = (size_t)(space - text.data);
    else if (self->column > self->indent)
        part.size = 0;
    return part;
}

static void wrap(screen *self, style look, bagwise_text text) {
    for (;;) {
        bagwise_text part = next_line(self, text);
        if (part.size == 0 && text.size > 0 && isgraph((unsigned char)*text.data) &&
            self->word_column > self->indent && !self->text.failed) {
            carry_word(self);
            continue;
        }
        add_to_line(self, look, part);
        if (part.size == text.size)
            return;
        size_t used = part.size + (text.data[part.size] == ' ');
        text = (bagwise_text){text.data + used, text.size - used};
        size_t indent = self->indent;
        screen_newline(self);
        screen_indent(self, indent);
    }
}

void screen_quote(screen *self, style look, bagwise_text text) {
    SCOPED_BUFFER flat = {0};
    text_flatten(&flat, text);
    wrap(self, look, bw_buffer_text(&flat));
    self->text.failed |= flat.failed;
}

void screen_say(screen *self, style look, const char *text) {
    screen_quote(self, look, bw_text_of(text));
}

void screen_excerpt(screen *self, bagwise_text text) {
    enum { MOST_COLUMNS = 200, MOST_BYTES = 2000, INDENT = 4 };
    while (text.size > 0 && bw_is_ascii_space(*text.data))
        text = (bagwise_text){text.data + 1, text.size - 1};
    bagwise_text start = text_fit(bw_text_cut(text, MOST_BYTES), MOST_COLUMNS);
    screen_indent(self, INDENT);
    screen_quote(self, STYLE_PLAIN, start);
    screen_say(self, STYLE_FAINT, start.size < text.size ? "…" : "");
    screen_newline(self);
}

static void add_paragraph(screen *self, style look, bool respells, const char *format,
                          va_list values) {
    SCOPED_BUFFER raw = {0}, respelt = {0}, escaped = {0};
    bw_vformat(&raw, format, values);
    if (respells)
        options_respell(&respelt, bw_buffer_string(&raw));
    text_escape(&escaped, bw_buffer_text(respells ? &respelt : &raw));
    wrap(self, look, bw_buffer_text(&escaped));
    screen_newline(self);
    self->text.failed |= raw.failed || respelt.failed || escaped.failed;
    if (self->is_log)
        screen_show(self);
}

void screen_line(screen *self, style look, const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_paragraph(self, look, false, format, values);
    va_end(values);
}

void screen_relay(screen *self, style look, const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_paragraph(self, look, true, format, values);
    va_end(values);
}

bool screen_flush(screen *self, bagwise_error *why) {
    bool ready = allocated(!self->text.failed, why) && screen_compress(self, why);
    bagwise_text text = bw_buffer_text(&self->text);
    self->text.count = self->compressed = 0;
    if (!ready)
        return false;
    mapping_check(); /* even with no text, as records may have been left out wrongly */
    progress_erase(self);
    if (self->replacement)
        self->broken =
            !succeeded(bagwise_output_write(self->replacement, text, why), self->name, why);
    else if (!self->muted && (errno = bw_file_write(self->descriptor, text.data, text.size)))
        self->broken = !FAIL(why, "cannot write to %s: %s", self->name, strerror(errno));
    return !self->broken;
}

void screen_show(screen *self) {
    (void)screen_flush(self, &(bagwise_error){0});
}

void screen_failure(screen *self, const bagwise_error *why) {
    self->muted = false;
    screen_say(self, STYLE_ERROR, "bagwise: ");
    screen_relay(self, STYLE_PLAIN, "%s", why->message);
    if (self->text.failed)
        bw_complain("bagwise: out of memory\n");
}
