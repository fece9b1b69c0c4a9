/* Text from PDF files and pictures, through poppler and Tesseract. */
#include "read/document/document.h"

#include <stdio.h>

/* Tesseract's confidence, in percent. It gives clean print over 90, and print that is upside down
 * or in another alphabet under 50. */
enum { LEGIBLE = 55, CLEAR = 80 };

typedef struct scan {
    const char *language, *name;
    bagwise_error *error;
} scan;

/* What Tesseract made of a picture. */
typedef struct reading {
    bagwise_buffer text;
    size_t pages, letters, confidence; /* the last is summed over the letters */
} reading;

static void reading_release(reading *self) {
    bagwise_buffer_release(&self->text);
}

static size_t mean_confidence(const reading *self) {
    return self->letters ? self->confidence / self->letters : 0;
}

static bool run_poppler(const scan *self, const char *const *command, bagwise_text pdf,
                        bagwise_buffer *out) {
    bw_process process = {command, .input = pdf, .output = out};
    return program_run(&process, "poppler-utils", self->name, self->error);
}

/* `layout` is Tesseract's mode of page segmentation, and `result` its setting for a kind of output.
 */
static bool run_tesseract(const scan *self, const char *layout, const char *result,
                          bagwise_text picture, bagwise_buffer *out) {
    const char *const command[] = {"tesseract", "stdin", "stdout", "-l",   self->language,
                                   "--psm",     layout,  "-c",     result, NULL};
    /* Files are already spread over the cores, and Tesseract's own threads then slow it down. */
    bw_process process = {command, "OMP_THREAD_LIMIT=1", picture, .output = out};
    bool ok = program_run(&process, "tesseract-ocr", self->name, self->error);
    /* Of several languages, it goes on with those that it has. */
    static const char lacks[] = "Failed loading language '";
    const char *missing = strstr(process.complaint, lacks);
    if (!missing || span_starts(bw_text_of(missing += strlen(lacks)), "osd'"))
        return ok;
    int size = (int)strcspn(missing, "'");
    return fail_as(BAGWISE_ERROR_IO, self->error, self->name, 0,
                   "Tesseract has no data for the language \"%.*s\"; install a package such as "
                   "tesseract-ocr-%.*s, or give `language` a name from tesseract --list-langs",
                   size, missing, size, missing);
}

static void add_row(reading *self, bagwise_text row) {
    enum { PAGE = 1, BLOCK, PARAGRAPH, LINE, WORD, CONFIDENCE_COLUMN = 10 };
    size_t level = span_number(span_take_until(&row, '\t'));
    for (int column = 1; column < CONFIDENCE_COLUMN; column++)
        span_take_until(&row, '\t');
    bagwise_text figure = span_take_until(&row, '\t'), word = span_trim(row);
    bagwise_buffer *text = &self->text;
    bool in_line = text->count && !is_space(text->items[text->count - 1]);
    if (level == PAGE && self->pages++)
        bw_put(text, "\n\f");
    if (level == PARAGRAPH || level == LINE)
        bw_put(text, !in_line ? "" : level == LINE ? "\n" : "\n\n");
    if (level != WORD || !word.size)
        return;
    bw_put(text, in_line ? " " : "");
    bw_put_text(text, word);
    size_t confidence = span_number(span_take_until(&figure, '.'));
    self->letters += word.size;
    self->confidence += confidence <= 100 ? confidence * word.size : 0;
}

static bool recognise(const scan *self, const char *layout, bagwise_text picture, reading *found) {
    SCOPED_BUFFER table = {0};
    if (!run_tesseract(self, layout, "tessedit_create_tsv=1", picture, &table))
        return false;
    for (bagwise_text rest = bw_buffer_text(&table); rest.size;)
        add_row(found, span_take_line(&rest, false));
    return true;
}

/* As a PGM file: three lines, and then a byte for each pixel. 3,300 pixels are 300 to an inch. */
static bool draw_page(const scan *self, bagwise_text pdf, size_t page, bagwise_buffer *picture) {
    char number[24];
    snprintf(number, sizeof number, "%zu", page);
    const char *const command[] = {"pdftoppm", "-gray", "-scale-to", "3300", "-f",
                                   number,     "-l",    number,      "-",    NULL};
    return run_poppler(self, command, pdf, picture);
}

/* Tesseract finds which way up a page is, but does not try for a line or two, such as a receipt's
 * or a sign's. Those it reads across or down, so half a turn covers the other two ways. */
static bool try_turned(const scan *self, bagwise_buffer *picture, reading *best) {
    bagwise_text pixels = bw_buffer_text(picture);
    for (int line = 0; line < 3; line++)
        span_take_line(&pixels, false);
    for (char *low = (char *)pixels.data, *high = low + pixels.size; high - low > 1;) {
        char pixel = *low;
        *low++ = *--high;
        *high = pixel;
    }
    SCOPED(reading_release) reading turned = {0};
    if (!recognise(self, "3", bw_buffer_text(picture), &turned))
        return false;
    if (mean_confidence(&turned) > mean_confidence(best)) {
        reading worse = *best;
        *best = turned;
        turned = worse;
    }
    return true;
}

static bool may_be_upside_down(const reading *found) {
    enum { TWO_LINES = 120 }; /* letters */
    return found->letters && found->letters < TWO_LINES && found->pages == 1 &&
           mean_confidence(found) < CLEAR;
}

static bool fail_illegible(const scan *self) {
    return fail(self->error, self->name, 0,
                "its print is not legible as \"%s\"; give its `language`, or scan it more clearly",
                self->language);
}

bool image_text(bagwise_text bytes, const char *language, const char *name, bagwise_buffer *out,
                bagwise_error *error) {
    scan self = {language && *language ? language : "eng", name, error};
    SCOPED(reading_release) reading found = {0};
    if (!recognise(&self, "1", bytes, &found))
        return false;
    /* The way to the pixels of any kind of picture is through a PDF, if poppler is there. */
    SCOPED_BUFFER pdf = {0};
    SCOPED_BUFFER picture = {0};
    if (may_be_upside_down(&found) &&
        !(run_tesseract(&self, "3", "tessedit_create_pdf=1", bytes, &pdf) &&
          draw_page(&self, bw_buffer_text(&pdf), 1, &picture) &&
          try_turned(&self, &picture, &found)) &&
        error->status != BAGWISE_ERROR_UNSUPPORTED)
        return false;
    if (found.letters && mean_confidence(&found) < LEGIBLE)
        return fail_illegible(&self);
    bw_put_text(out, bw_buffer_text(&found.text));
    return true;
}

static bagwise_text take_word(bagwise_text *rest) {
    *rest = span_trim(*rest);
    return span_take_until(rest, ' ');
}

/* Takes a page's rows off the front of the list from `pdfimages`. True if its pictures are larger
 * than a logo or a signature: a till receipt has some 12 square inches. */
static bool take_pictures(bagwise_text *list, size_t page) {
    enum { PAGE, WIDTH = 3, HEIGHT, X_DENSITY = 12, Y_DENSITY, COLUMNS, SQUARE_INCHES = 8 };
    double area = 0;
    for (bagwise_text rest = *list; rest.size; *list = rest) {
        bagwise_text row = span_take_line(&rest, false);
        double cells[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++) {
            bagwise_text word = take_word(&row);
            size_t number = span_number(word);
            cells[i] = number == SIZE_MAX ? 0 : (double)number;
            if (span_is(word, "[inline]")) /* in place of an object's two numbers */
                cells[++i < COLUMNS ? i : --i] = 0;
        }
        if (cells[PAGE] > (double)page)
            break;
        if (cells[PAGE] == (double)page && cells[X_DENSITY] * cells[Y_DENSITY] > 0)
            area += cells[WIDTH] / cells[X_DENSITY] * cells[HEIGHT] / cells[Y_DENSITY];
    }
    return area >= SQUARE_INCHES;
}

/* Appends the lines that were recognised, less those that are mostly the page's typed words. */
static void append_untyped(bagwise_text recognised, bagwise_text typed, bagwise_buffer *out) {
    while (recognised.size) {
        bagwise_text line = span_take_line(&recognised, false);
        size_t known = 0;
        for (bagwise_text rest = line; rest.size;) {
            bagwise_text word = take_word(&rest);
            known += memmem(typed.data, typed.size, word.data, word.size) ? word.size + 1 : 0;
        }
        if (2 * known <= line.size) {
            bw_put_text(out, line);
            bw_put(out, "\n");
        }
    }
}

typedef struct pdf_reader {
    scan scan;
    bagwise_text bytes;
    bagwise_buffer pictures; /* as pdfimages lists them, once a page has called for that */
    bagwise_text pictures_left;
    size_t legible, illegible; /* bytes of text, without what may be stamps */
    bool lacks_tesseract;
} pdf_reader;

/* Scanners, courts and libraries stamp a line or two of type on a picture of a page. */
static bool add_page(pdf_reader *self, size_t page, bagwise_text typed, bagwise_buffer *out) {
    enum { USUAL_STAMP = 120, LONGEST_STAMP = 400 }; /* bytes; the longest are terms of use */
    static const char *const list[] = {"pdfimages", "-list", "-", NULL};
    bw_put_text(out, typed);
    typed = span_trim(typed);
    bool is_scan = typed.size <= LONGEST_STAMP;
    if (is_scan && typed.size) {
        if (!self->pictures_left.data) {
            if (!run_poppler(&self->scan, list, self->bytes, &self->pictures))
                return false;
            self->pictures_left = bw_buffer_text(&self->pictures);
        }
        is_scan = take_pictures(&self->pictures_left, page);
    }
    self->legible += is_scan && typed.size <= USUAL_STAMP ? 0 : typed.size;
    if (!is_scan || self->lacks_tesseract)
        return true;
    SCOPED_BUFFER picture = {0};
    SCOPED(reading_release) reading found = {0};
    if (!draw_page(&self->scan, self->bytes, page, &picture))
        return false;
    if (!recognise(&self->scan, "1", bw_buffer_text(&picture), &found))
        return (self->lacks_tesseract = self->scan.error->status == BAGWISE_ERROR_UNSUPPORTED);
    if (may_be_upside_down(&found) && !try_turned(&self->scan, &picture, &found))
        return false;
    bool is_legible = mean_confidence(&found) >= LEGIBLE;
    *(is_legible ? &self->legible : &self->illegible) += found.letters;
    self->illegible -= is_legible ? 0 : bw_min(typed.size, found.letters);
    if (is_legible)
        append_untyped(bw_buffer_text(&found.text), typed, out);
    return true;
}

bool pdf_text(bagwise_text bytes, const char *language, const char *name, bagwise_buffer *out,
              bagwise_error *error) {
    static const char *const command[] = {"pdftotext", "-enc", "UTF-8", "-", "-", NULL};
    pdf_reader self = {.scan = {language && *language ? language : "eng", name, error},
                       .bytes = bytes};
    SCOPED_BUFFER pages = {0};
    bool ok = run_poppler(&self.scan, command, bytes, &pages);
    bagwise_text rest = bw_buffer_text(&pages);
    for (size_t page = 1; ok && rest.size; page++) {
        ok = add_page(&self, page, span_take_until(&rest, '\f'), out);
        bw_put(out, "\f");
    }
    bagwise_buffer_release(&self.pictures);
    if (ok && self.lacks_tesseract && !self.legible)
        return fail(error, name, 0, "its pages are pictures; to read scans, install tesseract-ocr");
    /* A photograph among the pages gives a little gibberish, which is left out. */
    return ok && (self.illegible <= self.legible || fail_illegible(&self.scan));
}
