/* A zip or tar archive of a folder, read in its own order and never unpacked to disk. */
#include "read/office/zip.h"
#include "read/open/open.h"
#include "read/stream/compress.h"

/* Goes through an archive's files. */
typedef struct walk {
    stream *entries;
    bool is_zip;
    const input *accounting; /* to which what is passed over is reported; may be NULL */
    packed_entry entry;
    bagwise_buffer name;    /* the entry's, after the archive's and a colon */
    bagwise_buffer folders; /* those on its path, less a Maildir's own, each followed by "/" */
    bool is_mail;
} walk;

typedef struct archive_state {
    walk walk;
    bagwise_buffer wrapper; /* the folders that hold everything, above the labels' */
    bool has_wrapper;
    bool guessed;             /* the wrapper is, from the first file alone */
    bagwise_buffer container; /* with `label`, the one folder seen so far */
    uint64_t packed, unpacked;
} archive_state;

static void release_walk(walk *self) {
    stream_close(self->entries);
    bagwise_buffer_release(&self->name);
    bagwise_buffer_release(&self->folders);
    *self = (walk){0};
}

/* Reads `package` if it is given, and else tar from `source`. */
static bool walk_open(walk *self, const zip *package, stream *source, bagwise_error *error) {
    self->is_zip = package != NULL;
    self->entries = package ? zip_open(package, error) : unpack_open(source, 0, error);
    return self->entries != NULL;
}

static size_t depth_of(const bagwise_buffer *folders) {
    return span_count(bw_buffer_text(folders), '/');
}

static void drop_last_folder(bagwise_buffer *folders) {
    if (folders->count)
        folders->count =
            span_through_last((bagwise_text){folders->items, folders->count - 1}, '/').size;
}

/* Notes the entry's folders. False for a message that a Maildir is still receiving. */
static bool place_entry(walk *self, bagwise_text path) {
    enum { TIME_DIGITS = 9 };
    bagwise_text box = {"", 0}, part;
    for (self->folders.count = 0; part = span_take_until(&path, '/'), path.size;)
        if (part.size && !span_is(part, ".") && !span_is(part, "..")) {
            bw_put_text(&self->folders, box = part);
            bw_put(&self->folders, "/");
        }
    /* "new" could be a label, but a Maildir's messages are named after the time. */
    self->is_mail = span_in(box, "cur new tmp") && strspn(part.data, "0123456789") >= TIME_DIGITS &&
                    strchr(part.data, '.');
    if (self->is_mail)
        drop_last_folder(&self->folders);
    return !self->is_mail || !span_is(box, "tmp");
}

/* Moves to the next file that is not hidden. If there is none, stream_check tells why. */
static bool walk_next(walk *self) {
    const char *archive = self->entries->name;
    while (unpack_next(self->entries, &self->entry)) {
        if (!self->entry.is_file && !self->entry.is_link)
            continue;
        bagwise_text path = bw_text_of(self->entry.name);
        self->name.count = 0;
        bw_format(&self->name, "%s:", archive);
        /* Windows' own zip files have their names in the code page of MS-DOS. */
        if (self->is_zip && !bw_is_utf8(path))
            charset_decode(&self->name, path, "CP850", &(bagwise_error){0});
        else
            bw_put_text(&self->name, path);
        const char *name = bw_buffer_string(&self->name);
        if (*name && !sniff_hidden(self->entry.name, false) &&
            place_entry(self, bw_text_of(name + strlen(archive) + 1)))
            return true;
        if (self->accounting)
            input_omit(self->accounting, OMIT_HIDDEN, name, 0);
    }
    return false;
}

static bool is_within(const bagwise_buffer *folders, const bagwise_buffer *outer) {
    return folders->count >= outer->count &&
           (!outer->count || memcmp(folders->items, outer->items, outer->count) == 0);
}

/* Looks through the names for the folders that all files share. The last of those is a label, and
 * not a wrapper, if it has files but no subfolders. */
static bool find_wrapper(archive_state *state, walk *names, bagwise_error *error) {
    enum { ENOUGH_FILES = 64 };
    size_t deepest = 0, files = 0;
    while (walk_next(names)) {
        if (!state->has_wrapper)
            bw_put_text(&state->wrapper, bw_buffer_text(&names->folders));
        state->has_wrapper = true;
        while (!is_within(&names->folders, &state->wrapper))
            drop_last_folder(&state->wrapper);
        deepest = bw_max(deepest, depth_of(&names->folders));
        if (!state->wrapper.count || (deepest == 1 && ++files == ENOUGH_FILES))
            break;
    }
    if (depth_of(&state->wrapper) == deepest)
        drop_last_folder(&state->wrapper);
    return stream_check(names->entries, error);
}

static bool open_archive(input *self, bagwise_error *error) {
    archive_state *state = input_new_state(self, sizeof *state, error);
    bagwise_text head;
    zip package;
    if (!state || !stream_peek(self->stream, SNIFF_SIZE, 0, &head, error))
        return false;
    const zip *zipped = sniff_kind(head) == KIND_ZIP ? &package : NULL;
    if ((zipped && !zip_of_input(self, &package, error)) ||
        !walk_open(&state->walk, zipped, self->stream, error))
        return false;
    state->walk.accounting = self;
    state->packed = zipped ? package.size : 0;
    if (self->options->labels == READ_LABELS_IGNORED || !(zipped || self->rereadable))
        return true;
    SCOPED_STREAM *again = NULL;
    SCOPED(release_walk) walk names = {0};
    if (!zipped &&
        (!(again = stream_open(self->path, self->name, error)) || !compress_open(&again, error)))
        return false;
    return walk_open(&names, zipped, zipped ? self->stream : again, error) &&
           find_wrapper(state, &names, error);
}

static bool find_label(input *self, bagwise_text *label, bagwise_error *error) {
    archive_state *state = self->state;
    const bagwise_buffer *folders = &state->walk.folders;
    /* A pipe cannot be looked through first, so its first file has to show the layout. */
    if (!state->has_wrapper) {
        bw_put_text(&state->wrapper, bw_buffer_text(folders));
        drop_last_folder(&state->wrapper);
        state->has_wrapper = state->guessed = true;
    }
    if (!is_within(folders, &state->wrapper) ||
        (state->guessed && depth_of(folders) > depth_of(&state->wrapper) + 1))
        return fail(error, self->name, 0,
                    "its folders differ in depth, so a pipe cannot show which are the labels; "
                    "give the archive by name");
    bagwise_text below = span_after(bw_buffer_text(folders), state->wrapper.count);
    bagwise_text first = span_take_until(&below, '/');
    if (!self->options->label) {
        *label = first;
        return true;
    }
    /* With `label`, one folder is only a container. */
    if (!state->container.count)
        bw_put_text(&state->container, first);
    return !first.size || span_is(first, bw_buffer_string(&state->container)) ||
           input_refuse_label_option(self, error);
}

static bool take_member(input *self, read_batch *batch, bagwise_error *error) {
    archive_state *state = self->state;
    walk *current = &state->walk;
    member file = {.name = bw_buffer_string(&current->name),
                   .is_mail = current->is_mail,
                   .is_link = current->entry.is_link,
                   .in_batch = true,
                   .at = batch->raw.count};
    bagwise_text label = {0};
    if (self->options->labels != READ_LABELS_IGNORED && !find_label(self, &label, error))
        return false;
    if (!stream_read_all(current->entries, &batch->raw, error))
        return error->status == BAGWISE_ERROR_LIMIT && batch->raw.count - file.at > RECORD_LIMIT &&
               fail_too_large(error, file.name, 0);
    file.size = batch->raw.count - file.at;
    file.label = label.size ? batch_keep(batch, label).data : NULL;
    batch_add_member(batch, file);
    state->unpacked += file.size;
    return check_growth(bw_max(state->packed, stream_position(self->stream)), state->unpacked,
                        self->name, error);
}

/* The checksum of a compressed tar file lies beyond its last member. */
static bool drain(stream *source, bagwise_error *error) {
    for (bagwise_text rest; stream_next(source, &rest, error);)
        if (!rest.size)
            return true;
    return false;
}

static read_status fill_archive(input *self, read_batch *batch, bagwise_error *error) {
    walk *files = &((archive_state *)self->state)->walk;
    while (files->entries && !batch_has_enough_members(batch)) {
        if (walk_next(files)) {
            if (!take_member(self, batch, error))
                return READ_FAILED;
        } else if (stream_check(files->entries, error) &&
                   (files->is_zip || drain(self->stream, error))) {
            release_walk(files);
        } else {
            return READ_FAILED;
        }
    }
    return batch->members.count ? READ_MORE : READ_END;
}

static void release_archive(void *data) {
    archive_state *state = data;
    release_walk(&state->walk);
    bagwise_buffer_release(&state->wrapper);
    bagwise_buffer_release(&state->container);
}

const format packed_folder_format = {.description = "an archive of files",
                                     .open = open_archive,
                                     .fill = fill_archive,
                                     .decode = member_decode_all,
                                     .release = release_archive,
                                     .has_labels = true};
