/* The text that a web page shows, through Gumbo. */
#include "read/document/document.h"

#include "read/module/mail.h"

#include <setjmp.h>
#include <time.h>

enum { HTML_DEEPEST = 5000 };

charset_label charset_parameter(bagwise_text text, const char *key) {
    charset_label label = {""};
    for (; text.size; text = span_after(text, 1)) {
        if (to_lower(*text.data) != *key || !span_starts_caseless(text, key))
            continue;
        const char *at = text.data + strlen(key), *end = span_end(text);
        while (at < end && is_space(*at))
            at++;
        if (at == end || *at++ != '=')
            continue;
        while (at < end && (is_space(*at) || *at == '"' || *at == '\''))
            at++;
        for (char *next = label.text;
             at < end && next < label.text + sizeof label.text - 1 &&
             (is_letter(*at) || is_digit(*at) || span_count(bw_text_of("-_.:"), *at));)
            *next++ = *at++;
        break;
    }
    return label;
}

charset_label html_charset(bagwise_text page) {
    charset_label label = {""};
    /* A page that is saved again keeps its old <meta>. Some old charsets use escapes and ASCII. */
    if (bw_is_utf8(page) && !memchr(page.data, '\033', page.size))
        return (charset_label){"utf-8"};
    while (page.size && !*label.text) {
        span_take_until(&page, '<');
        if (span_starts(page, "!--")) {
            const char *close = span_find(page, "-->");
            page = span_between(close ? close : span_end(page), span_end(page));
        } else if (span_starts(page, "?xml")) {
            label = charset_parameter(span_take_until(&page, '>'), "encoding");
        } else if (span_starts_caseless(page, "meta")) {
            label = charset_parameter(span_take_until(&page, '>'), "charset");
        }
    }
    /* It could not have been read so far if that were true. */
    return span_starts_caseless(bw_text_of(label.text), "utf-16") ? (charset_label){"utf-8"}
                                                                  : label;
}

/* Gumbo has no limits, and cannot fail. So its memory comes from an arena, which leaves the parse
 * when memory runs out, or when the parse takes far more time or memory than a page's size
 * explains. Only absurd markup does that: each tag costs a search through the elements that are
 * open. */
typedef struct arena {
    text_store store;
    size_t size, checked_size, most;
    double started;
    jmp_buf leave;
} arena;

static double thread_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool is_absurd(arena *self) {
    /* Ordinary pages take under 40 ns for each byte of the arena, and 5,000 levels 0.1 s. */
    static const double GRACE = 0.5, SECONDS_PER_BYTE = 100e-9;
    self->checked_size = self->size;
    return self->size > self->most ||
           thread_seconds() - self->started > GRACE + SECONDS_PER_BYTE * (double)self->size;
}

static void *arena_take(void *data, size_t size) {
    enum { STRIDE = 64 << 10, ALIGNMENT = sizeof(void *) };
    arena *self = data;
    size = (bw_max(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    self->size += size;
    bool refused = self->size - self->checked_size > STRIDE && is_absurd(self);
    void *block = refused ? NULL : store_allocate(&self->store, size);
    if (!block)
        longjmp(self->leave, 1);
    return block;
}

static void arena_give_back(void *data, void *memory) {
    (void)data, (void)memory;
}

/* NULL if the arena left. */
static const GumboNode *parse_page(arena *memory, bagwise_text page) {
    if (setjmp(memory->leave))
        return NULL;
    GumboOptions options = *mail_lib->kGumboDefaultOptions;
    options.allocator = arena_take;
    options.deallocator = arena_give_back;
    options.userdata = memory;
    options.max_errors = 0;
    return mail_lib->gumbo_parse_with_options(&options, page.data, page.size)->root;
}

static bool is_self_closed(const char *at, const char *end) {
    while (at < end && *at != '<' && *at != '>')
        at++;
    return at < end && *at == '>' && at[-1] == '/';
}

static bool tag_in(GumboTag tag, const GumboTag *tags, size_t count) {
    while (count && tags[count - 1] != tag)
        count--;
    return count > 0;
}
#define TAG_IN(tag, ...)                                                                           \
    tag_in(tag, (const GumboTag[]){__VA_ARGS__}, BW_LENGTH(((const GumboTag[]){__VA_ARGS__})))

/* Renames some tags. Gumbo aborts on some mixtures of tables with SVG or MathML, and takes what is
 * in frames for one raw text, so all those become plain boxes. The tags of SVG and XHTML may close
 * themselves, which in HTML only the likes of <img/> do.
 * False, to spare the parse, if more elements than the limit open one straight inside another. */
static bool make_plain_html(bagwise_text page, bagwise_buffer *out) {
    const char *copied = page.data, *end = page.data + page.size;
    size_t opened = 0;
    for (const char *at = copied; (at = memchr(at, '<', (size_t)(end - at)));) {
        bool closes = ++at < end && *at == '/';
        const char *name = at += closes;
        while (at < end && (is_letter(*at) || is_digit(*at) || *at == ':' || *at == '-'))
            at++;
        bool is_tag = at > name && is_letter(*name);
        GumboTag tag =
            is_tag ? mail_lib->gumbo_tagn_enum(name, (unsigned)(at - name)) : GUMBO_TAG_UNKNOWN;
        bool empty = is_tag && !closes && is_self_closed(at, end) &&
                     !TAG_IN(tag, GUMBO_TAG_BR, GUMBO_TAG_HR, GUMBO_TAG_P, GUMBO_TAG_WBR);
        bool nests = !closes && !empty &&
                     TAG_IN(tag, GUMBO_TAG_DIV, GUMBO_TAG_SPAN, GUMBO_TAG_FONT, GUMBO_TAG_B,
                            GUMBO_TAG_I, GUMBO_TAG_U, GUMBO_TAG_EM, GUMBO_TAG_STRONG,
                            GUMBO_TAG_BLOCKQUOTE, GUMBO_TAG_UL, GUMBO_TAG_SECTION);
        if ((opened = nests ? opened + 1 : 0) > HTML_DEEPEST)
            return false;
        if (empty || TAG_IN(tag, GUMBO_TAG_SVG, GUMBO_TAG_MATH, GUMBO_TAG_FRAMESET,
                            GUMBO_TAG_IFRAME, GUMBO_TAG_NOFRAMES, GUMBO_TAG_NOEMBED)) {
            bw_put_bytes(out, copied, (size_t)(name - copied));
            bw_put(out, empty ? "img" : "object");
            copied = at;
        }
    }
    bw_put_bytes(out, copied, (size_t)(end - copied));
    return true;
}

/* At either end of an element. One that HTML does not define has no name. */
static void part_text(const GumboElement *element, bagwise_buffer *out) {
    static const char in_line[] = "a b i font span br u em strong abbr bdi bdo big cite code data "
                                  "del dfn ins kbd mark nobr q ruby rb s samp small strike sub sup "
                                  "time tt var wbr";
    const char *name = mail_lib->gumbo_normalized_tagname(element->tag);
    if (!*name || word_in(name, "td th img object"))
        bw_put(out, " ");
    else if (!word_in(name, in_line))
        span_end_paragraph(out);
}

static void add_text(bagwise_text text, bagwise_buffer *out) {
    size_t at = out->count;
    if ((!at || out->items[at - 1] == '\n') && !span_trim(text).size)
        return;
    /* Gumbo makes bad bytes of a reference whose number overflows. */
    for (encoding_mend(out, text); at < out->count; at++)
        if (is_space(out->items[at]))
            out->items[at] = ' ';
}

/* Gives the node's first child, if there is one to go into. */
static const GumboNode *enter_node(const GumboNode *node, bagwise_buffer *out,
                                   bagwise_buffer *links) {
    if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE)
        add_text(bw_text_of(node->v.text.text), out);
    if (node->type != GUMBO_NODE_ELEMENT)
        return NULL;
    const GumboElement *element = &node->v.element;
    for (unsigned i = 0; links && i < element->attributes.length; i++) {
        const GumboAttribute *each = element->attributes.data[i];
        if (word_in(each->name, "href src") &&
            !span_starts_caseless(bw_text_of(each->value), "data:"))
            bw_format(links, "\n%s", each->value);
    }
    /* The last two spell out how to say a word. */
    if (TAG_IN(element->tag, GUMBO_TAG_SCRIPT, GUMBO_TAG_STYLE, GUMBO_TAG_RT, GUMBO_TAG_RP))
        return NULL;
    part_text(element, out);
    bw_put(out, element->tag == GUMBO_TAG_BR ? "\n" : "");
    if (element->children.length)
        return element->children.data[0];
    part_text(element, out);
    return NULL;
}

/* False if it is too deep. */
static bool walk_tree(const GumboNode *node, bagwise_buffer *out, bagwise_buffer *links) {
    for (size_t depth = 0; depth <= HTML_DEEPEST;) {
        const GumboNode *next = enter_node(node, out, links);
        depth += next != NULL;
        while (!next && depth) {
            const GumboElement *parent = &node->parent->v.element;
            if (node->index_within_parent + 1 < parent->children.length) {
                next = parent->children.data[node->index_within_parent + 1];
            } else {
                part_text(parent, out);
                node = node->parent;
                depth--;
            }
        }
        if (!(node = next))
            return true;
    }
    return false;
}

bool html_text(bagwise_text page, bool links, const char *name, bagwise_buffer *out,
               bagwise_error *error) {
    /* A page of nothing but "<p>" takes some 70 times its size. */
    enum { GREATEST_GROWTH = 200, SMALL = 16 << 20 };
    if (!mail_load(error))
        return false;
    SCOPED_BUFFER plain = {0}, targets = {0};
    bool ok = make_plain_html(page, &plain);
    const char *string = bw_buffer_string(&plain);
    arena memory = {.most = SMALL + GREATEST_GROWTH * page.size, .started = thread_seconds()};
    const GumboNode *root =
        ok && !out_of_memory ? parse_page(&memory, (bagwise_text){string, plain.count}) : NULL;
    ok = root && walk_tree(root, out, links ? &targets : NULL);
    store_release(&memory.store);
    encoding_mend(out, bw_buffer_text(&targets));
    return ok || fail(error, name, 0, "its HTML is nested deeper than the limit of 5,000");
}

bool html_decode(bagwise_text bytes, const char *known, const char *name, guess *found,
                 bagwise_buffer *out, bagwise_error *error) {
    SCOPED_BUFFER page = {0};
    return encoding_append(&page, bytes, known ? known : html_charset(bytes).text, name, found,
                           error) &&
           html_text(bw_buffer_text(&page), false, name, out, error);
}
