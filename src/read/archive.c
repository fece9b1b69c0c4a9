/* A zip or tar archive of a folder, read in its own order and never unpacked to disk. */
#include "read/document/document.h"
#include "read/libraries.h"
#include "read/office/zip.h"
#include "read/stream/compress.h"
#include "read/stream/sniff.h"

typedef struct walk {
    struct archive *unpacker;
    feed *feed; /* NULL for zip */
    const char *name;
    struct archive_entry *entry;
    char *path;     /* the entry's */
    char **folders; /* those on its path, less a Maildir's own */
    bool is_mail;
} walk;

typedef struct archive_state {
    walk walk;
    char **wrapper;  /* the folders that hold everything, above the labels' */
    bool guessed;    /* the wrapper is, from the first file alone */
    char *container; /* with --label, the one folder seen so far */
    uint64_t packed, unpacked;
} archive_state;

static void walk_clear(walk *self) {
    libarchive()->read_free(self->unpacker);
    g_free(self->feed);
    g_free(self->path);
    g_strfreev(self->folders);
    *self = (walk){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(walk, walk_clear)

static bool walk_fail(const walk *self, read_error *error) {
    return feed_fail(self->feed, self->unpacker, self->name, error);
}

/* Reads `package` if it is given, and else tar from `source`. */
static bool walk_open(walk *self, const zip *package, stream *source, read_error *error) {
    self->name = source->name;
    if (package) {
        self->unpacker = zip_open(package, error);
        return self->unpacker != NULL;
    }
    self->unpacker = libarchive()->read_new();
    self->feed = g_new(feed, 1);
    libarchive()->read_support_format_tar(self->unpacker);
    return feed_open(self->feed, source, self->unpacker) || walk_fail(self, error);
}

/* Notes the entry's folders. False for a message that a Maildir is still receiving. */
static bool place_entry(walk *self) {
    enum { TIME_DIGITS = 9 };
    g_strfreev(self->folders);
    char **parts = self->folders = g_strsplit(self->path, "/", -1);
    size_t count = 0;
    for (size_t i = 0; parts[i]; i++) {
        char *part = g_steal_pointer(&parts[i]);
        if (*part && !word_in(part, ". .."))
            parts[count++] = part;
        else
            g_free(part);
    }
    g_autofree char *file = count ? g_steal_pointer(&parts[--count]) : NULL;
    /* "new" could be a label, but a Maildir's messages are named after the time. */
    self->is_mail = count && word_in(parts[count - 1], "cur new tmp") &&
                    strspn(file, "0123456789") >= TIME_DIGITS && strchr(file, '.');
    g_autofree char *box = self->is_mail ? g_steal_pointer(&parts[count - 1]) : NULL;
    return g_strcmp0(box, "tmp") != 0;
}

static bool is_link(struct archive_entry *entry) {
    return libarchive()->entry_filetype(entry) == AE_IFLNK || libarchive()->entry_hardlink(entry);
}

/* tar has no checksum and its end mark is optional to libarchive, so both are looked for here. */
static bool finish_tar(const walk *self, read_error *error) {
    if (libarchive()->filter_bytes(self->unpacker, 0) ==
        libarchive()->read_header_position(self->unpacker))
        return walk_fail(self, error);
    ssize_t got;
    do
        got = stream_read(self->feed->source, self->feed->buffer, sizeof self->feed->buffer, error);
    while (got > 0);
    return got == 0;
}

/* Windows' own zip files have their names in the code page of MS-DOS. */
static void set_path(walk *self, const char *path) {
    g_free(self->path);
    bool from_dos = !self->feed && !encoding_is_utf8(span_of(path));
    self->path = from_dos ? g_convert(path, -1, "UTF-8", "CP850", NULL, NULL, NULL) : NULL;
    if (!self->path)
        self->path = g_strdup(path);
}

/* Moves to the next file that is not hidden. */
static read_status walk_next(walk *self, read_error *error) {
    int status;
    const char *path;
    while ((status = unpack_next(self->unpacker, &self->entry, &path)) == ARCHIVE_OK) {
        set_path(self, path);
        if ((libarchive()->entry_filetype(self->entry) == AE_IFREG || is_link(self->entry)) &&
            !member_is_hidden(path) && place_entry(self))
            return READ_MORE;
    }
    bool ok =
        status == ARCHIVE_EOF ? !self->feed || finish_tar(self, error) : walk_fail(self, error);
    return ok ? READ_END : READ_FAILED;
}

static size_t shared_folders(char **one, char **other) {
    size_t count = 0;
    while (one[count] && other[count] && strcmp(one[count], other[count]) == 0)
        count++;
    return count;
}

static void keep_first(char **folders, size_t count) {
    for (size_t i = count; folders[i]; i++)
        g_free(g_steal_pointer(&folders[i]));
}

/* Looks through the names for the folders that all files share. The last of those is a label, and
 * not a wrapper, if it has files but no subfolders. */
static bool find_wrapper(archive_state *state, walk *names, read_error *error) {
    enum { ENOUGH_FILES = 64 };
    size_t deepest = 0, files = 0;
    read_status status;
    while ((status = walk_next(names, error)) == READ_MORE) {
        if (!state->wrapper)
            state->wrapper = g_strdupv(names->folders);
        size_t shared = shared_folders(state->wrapper, names->folders);
        keep_first(state->wrapper, shared);
        deepest = MAX(deepest, g_strv_length(names->folders));
        if (!shared || (deepest == 1 && ++files == ENOUGH_FILES))
            break;
    }
    if (deepest && g_strv_length(state->wrapper) == deepest)
        keep_first(state->wrapper, deepest - 1);
    return status != READ_FAILED;
}

static bool open_archive(input *self, read_error *error) {
    archive_state *state = self->state = g_new0(archive_state, 1);
    read_text head;
    zip package;
    if (!stream_peek(self->stream, SNIFF_SIZE, 0, &head, error))
        return false;
    const zip *zipped = sniff_kind(head) == KIND_ZIP ? &package : NULL;
    if ((zipped && !zip_of_input(self, &package, error)) ||
        !walk_open(&state->walk, zipped, self->stream, error))
        return false;
    state->packed = zipped ? package.size : 0;
    if (self->options->labels == READ_LABELS_IGNORED || !(zipped || self->rereadable))
        return true;
    g_autoptr(stream) again = NULL;
    g_auto(walk) names = {0};
    if (!zipped &&
        (!(again = stream_open(self->path, self->name, error)) || !compress_open(&again, error)))
        return false;
    return walk_open(&names, zipped, zipped ? self->stream : again, error) &&
           find_wrapper(state, &names, error);
}

static bool find_label(input *self, const char **label, read_error *error) {
    archive_state *state = self->state;
    char **folders = state->walk.folders;
    /* A pipe cannot be looked through first, so its first file has to show the layout. */
    if (!state->wrapper) {
        state->wrapper = g_strdupv(folders);
        keep_first(state->wrapper, MAX(g_strv_length(folders), 1) - 1);
        state->guessed = true;
    }
    size_t depth = g_strv_length(state->wrapper);
    if (shared_folders(state->wrapper, folders) < depth ||
        (state->guessed && g_strv_length(folders) > depth + 1))
        return fail(error, self->name, 0,
                    "its folders differ in depth, so a pipe cannot show which are the labels; "
                    "give the archive by name");
    *label = folders[depth];
    if (!self->options->label)
        return true;
    /* With --label, one folder is only a container. */
    if (*label && !state->container)
        state->container = g_strdup(*label);
    bool labelled = *label && strcmp(*label, state->container) != 0;
    *label = NULL;
    return !labelled || input_refuse_label_option(self, error);
}

static bool take_member(input *self, read_batch *batch, read_error *error) {
    archive_state *state = self->state;
    const walk *current = &state->walk;
    g_autofree char *name = g_strconcat(self->name, ":", current->path, NULL);
    GString *raw = batch->raw;
    member file = {.name = name,
                   .is_mail = current->is_mail,
                   .is_link = is_link(current->entry),
                   .in_batch = true,
                   .at = raw->len};
    if (self->options->labels != READ_LABELS_IGNORED && !find_label(self, &file.label, error))
        return false;
    char chunk[32 << 10];
    for (la_ssize_t got; (got = libarchive()->read_data(current->unpacker, chunk, sizeof chunk));) {
        if (got < 0)
            return walk_fail(current, error);
        if ((file.size += (size_t)got) > RECORD_LIMIT)
            return fail_too_large(error, name, 0);
        span_append(raw, (read_text){chunk, (size_t)got});
    }
    member_add(batch, file);
    state->unpacked += file.size;
    return compress_check_growth(MAX(state->packed, stream_position(self->stream)), state->unpacked,
                                 self->name, error);
}

static read_status fill_archive(input *self, read_batch *batch, read_error *error) {
    walk *current = &((archive_state *)self->state)->walk;
    while (current->unpacker && !member_batch_is_full(batch, batch->raw->len)) {
        read_status status = walk_next(current, error);
        if (status == READ_END)
            walk_clear(current);
        else if (status == READ_FAILED || !take_member(self, batch, error))
            return READ_FAILED;
    }
    return batch->members->len ? READ_MORE : READ_END;
}

static void release_archive(void *data) {
    archive_state *state = data;
    walk_clear(&state->walk);
    g_strfreev(state->wrapper);
    g_free(state->container);
    g_free(state);
}

const format packed_folder_format = {.description = "an archive of files",
                                     .open = open_archive,
                                     .fill = fill_archive,
                                     .decode = member_decode_all,
                                     .release = release_archive,
                                     .has_labels = true};
