/* A folder with one subfolder per label, or a Maildir. Files come in the order of their names. */
#include "read/open/open.h"

#include <errno.h>

typedef struct entry {
    const char *name;
    bool is_file; /* a regular one, for certain */
} entry;

/* One folder that is being gone through. */
typedef struct listing {
    const char *path;
    const char *label; /* NULL at the top */
    BW_ARRAY(entry) entries;
    text_store strings;
    size_t next;
    size_t small_files; /* how many in a row have been small */
    bw_facts facts;
    bool is_maildir, holds_mail;
} listing;

typedef struct folder {
    BW_ARRAY(listing) open; /* from the top down */
    bagwise_buffer path;
} folder;

static void release_listing(listing *self) {
    BW_RELEASE(self->entries);
    store_release(&self->strings);
}

static int compare_names(const void *one, const void *other) {
    return strcmp(((const entry *)one)->name, ((const entry *)other)->name);
}

static const char *join(bagwise_buffer *out, const char *path, const char *name) {
    out->count = 0;
    bw_put(out, path);
    bw_put(out, *path && path[strlen(path) - 1] == '/' ? "" : "/");
    bw_put(out, name);
    return bw_buffer_string(out);
}

static bool has_subfolder(listing *self, const char *name) {
    SCOPED_BUFFER path = {0};
    return bw_path_is(join(&path, self->path, name), BW_FOLDER);
}

static bool add_entry(void *context, const char *name, bool is_file) {
    listing *self = context;
    entry each = {store_keep(&self->strings, bw_text_of(name)).data, is_file};
    return BW_PUSH(self->entries, each);
}

static bool list(listing *self, const char *path, bagwise_error *error) {
    if ((errno = bw_list_folder(path, add_entry, self)))
        return fail_errno(error, path);
    self->path = store_keep(&self->strings, bw_text_of(path)).data;
    self->is_maildir =
        has_subfolder(self, "cur") && (has_subfolder(self, "new") || has_subfolder(self, "tmp"));
    if (self->entries.count)
        qsort(self->entries.items, self->entries.count, sizeof(entry), compare_names);
    return true;
}

static bool is_hidden(listing *self, const entry *each) {
    if (self->is_maildir)
        return !word_in(each->name, "cur new");
    return sniff_hidden(each->name, false) &&
           (sniff_hidden(each->name, true) || !has_subfolder(self, each->name));
}

/* Goes into a folder, unless a link has led back to one that is already open. */
static bool enter(folder *self, const input *source, const char *path, listing inner,
                  bagwise_error *error) {
    if ((errno = bw_path_facts(path, &inner.facts)))
        return fail_errno(error, path);
    for (size_t i = 0; i < self->open.count; i++)
        if (bw_is_same_file(self->open.items[i].facts, inner.facts)) {
            input_omit(source, OMIT_SPECIAL, path, 0);
            return true;
        }
    if (list(&inner, path, error) && (BW_PUSH(self->open, inner) || fail_memory(error)))
        return true;
    release_listing(&inner);
    return false;
}

static bool open_folder(input *source, bagwise_error *error) {
    folder *self = input_new_state(source, sizeof *self, error);
    if (!self || !enter(self, source, source->path, (listing){0}, error))
        return false;
    listing *top = self->open.items;
    bagwise_text name = bw_text_of(top->path);
    while (name.size > 1 && span_end(name)[-1] == '/')
        name.size--;
    top->holds_mail = span_in(span_after(name, span_through_last(name, '/').size), "cur new") &&
                      has_subfolder(top, "../cur") && has_subfolder(top, "../new");
    bool labelled = false, empty = true;
    for (size_t i = 0; i < top->entries.count && !labelled; i++) {
        const entry *each = &top->entries.items[i];
        if (is_hidden(top, each))
            continue;
        empty = false;
        labelled = source->options->labels != READ_LABELS_IGNORED && !top->is_maildir &&
                   !each->is_file && has_subfolder(top, each->name);
    }
    if (labelled && source->options->label)
        return input_refuse_label_option(source, error);
    const char *kind = top->is_maildir ? "a Maildir" : "a folder of files";
    if (!labelled && !empty && input_needs_labels(source))
        return input_refuse_unlabelled(source, kind, error);
    source->layout.description = labelled ? "a folder with one subfolder per label" : kind;
    return true;
}

/* Sizes only bound a batch, and asking for each would be most of the work that threads cannot
 * share. So in a long run of small files, only a few are asked about. */
static bool look_at(listing *self, const entry *file, const char *path, bw_facts *facts) {
    enum { LONG_RUN = 64, STRIDE = 8, SMALL = 16 << 10 };
    bool ask = !file->is_file || self->small_files < LONG_RUN || self->small_files % STRIDE == 0;
    errno = ask ? bw_path_facts(path, facts) : 0;
    if (!ask || errno)
        *facts = (bw_facts){.kind = BW_PLAIN_FILE};
    self->small_files = facts->size <= SMALL ? self->small_files + 1 : 0;
    /* A broken link is kept as a file, to be reported when it cannot be read. */
    return !errno || errno == ENOENT || errno == ELOOP;
}

/* Sets `file` if that is what the next entry is. */
static bool take_entry(folder *self, const input *source, member *file, bagwise_error *error) {
    listing *current = &self->open.items[self->open.count - 1];
    const entry *next = &current->entries.items[current->next++];
    const char *path = join(&self->path, current->path, next->name);
    bw_facts facts;
    if (is_hidden(current, next)) {
        if (!current->is_maildir || strcmp(next->name, "tmp") != 0)
            input_omit(source, OMIT_HIDDEN, path, 0);
    } else if (!look_at(current, next, path, &facts)) {
        return fail_errno(error, path);
    } else if (facts.kind == BW_FOLDER) {
        bool names_label = self->open.count == 1 && !current->is_maildir;
        listing inner = {.label = names_label ? next->name : current->label,
                         .holds_mail = current->is_maildir};
        return enter(self, source, path, inner, error);
    } else if (facts.kind != BW_PLAIN_FILE) {
        input_omit(source, OMIT_SPECIAL, path, 0);
    } else {
        *file = (member){path, current->label, current->holds_mail, .size = (size_t)facts.size};
    }
    return true;
}

static read_status next_file(folder *self, const input *source, member *file,
                             bagwise_error *error) {
    for (*file = (member){0}; self->open.count && !file->name;) {
        listing *current = &self->open.items[self->open.count - 1];
        if (current->next == current->entries.count)
            release_listing(&self->open.items[--self->open.count]);
        else if (!take_entry(self, source, file, error))
            return READ_FAILED;
    }
    return file->name ? READ_MORE : READ_END;
}

/* Only names are gathered here. The files are read when the batch is decoded. */
static read_status fill_folder(input *source, read_batch *batch, bagwise_error *error) {
    read_status status = READ_MORE;
    for (member file; !batch_has_enough_members(batch) &&
                      (status = next_file(source->state, source, &file, error)) == READ_MORE;)
        batch_add_member(batch, file);
    return status == READ_END && batch->members.count ? READ_MORE : status;
}

static void release_folder(void *state) {
    folder *self = state;
    while (self->open.count)
        release_listing(&self->open.items[--self->open.count]);
    BW_RELEASE(self->open);
    BW_RELEASE(self->path);
}

read_status folder_visit(const input *outer, file_visitor *visit, bagwise_buffer *names,
                         bagwise_error *error) {
    SCOPED(release_folder) folder self = {0};
    read_status status = enter(&self, outer, outer->path, (listing){0}, error);
    for (member file; status && (status = next_file(&self, outer, &file, error)) == READ_MORE;)
        if (!visit(outer, file.name, names))
            break;
    return status;
}

const format folder_format = {.description = "a folder",
                              .open = open_folder,
                              .fill = fill_folder,
                              .decode = member_decode_all,
                              .release = release_folder,
                              .has_labels = true};
