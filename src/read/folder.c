/* A folder with one subfolder per label, or a Maildir. Files come in the order of their names. */
#include "read/document/document.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

typedef struct entry {
    bool is_file; /* a regular one, for certain */
    char name[];
} entry;

typedef struct level {
    char *path;
    const char *label;  /* NULL at the top */
    GPtrArray *entries; /* of entry */
    size_t next;
    size_t small_files; /* how many in a row have been small */
    dev_t device;
    ino_t inode;
    bool is_maildir, holds_mail;
} level;

static void clear_level(void *data) {
    level *self = data;
    g_free(self->path);
    g_ptr_array_unref(self->entries);
}

static int compare_names(const void *one, const void *other) {
    return strcmp((*(entry *const *)one)->name, (*(entry *const *)other)->name);
}

static entry *new_entry(const struct dirent *found) {
    size_t size = strlen(found->d_name) + 1;
    entry *self = g_malloc(sizeof *self + size);
    self->is_file = found->d_type == DT_REG;
    memcpy(self->name, found->d_name, size);
    return self;
}

static bool has_subfolder(const char *path, const char *name) {
    g_autofree char *inner = g_build_filename(path, name, NULL);
    return g_file_test(inner, G_FILE_TEST_IS_DIR);
}

/* Goes into a folder, unless a link has led back to one that is already open. */
static bool enter(GArray *levels, const char *path, level inner, read_error *error) {
    struct stat status;
    if (stat(path, &status))
        return fail_errno(error, path);
    for (size_t i = 0; i < levels->len; i++) {
        const level *outer = &g_array_index(levels, level, i);
        if (outer->device == status.st_dev && outer->inode == status.st_ino)
            return true;
    }
    DIR *folder = opendir(path);
    if (!folder)
        return fail_errno(error, path);
    inner.path = g_strdup(path);
    inner.device = status.st_dev;
    inner.inode = status.st_ino;
    inner.is_maildir =
        has_subfolder(path, "cur") && (has_subfolder(path, "new") || has_subfolder(path, "tmp"));
    inner.entries = g_ptr_array_new_with_free_func(g_free);
    const struct dirent *found;
    for (errno = 0; (found = readdir(folder)); errno = 0)
        if (inner.is_maildir ? word_in(found->d_name, "cur new")
                             : *found->d_name != '.' && !member_is_hidden(found->d_name))
            g_ptr_array_add(inner.entries, new_entry(found));
    bool ok = !errno || fail_errno(error, path);
    closedir(folder);
    g_ptr_array_sort(inner.entries, compare_names);
    g_array_append_val(levels, inner);
    return ok;
}

static bool open_folder(input *self, read_error *error) {
    GArray *levels = self->state = g_array_new(FALSE, FALSE, sizeof(level));
    g_array_set_clear_func(levels, clear_level);
    g_autofree char *base = g_path_get_basename(self->path);
    g_autofree char *parent = g_build_filename(self->path, "..", NULL);
    bool holds_mail =
        word_in(base, "cur new") && has_subfolder(parent, "cur") && has_subfolder(parent, "new");
    if (!enter(levels, self->path, (level){.holds_mail = holds_mail}, error))
        return false;
    const level *top = &g_array_index(levels, level, 0);
    bool labelled = false;
    if (self->options->labels != READ_LABELS_IGNORED && !top->is_maildir)
        for (size_t i = 0; i < top->entries->len && !labelled; i++) {
            const entry *each = top->entries->pdata[i];
            labelled = !each->is_file && has_subfolder(top->path, each->name);
        }
    if (labelled && self->options->label)
        return input_refuse_label_option(self, error);
    const char *kind = top->is_maildir ? "a Maildir" : "a folder of files";
    if (!labelled && input_needs_labels(self))
        return input_refuse_unlabelled(self, kind, error);
    self->description = g_strdup(labelled ? "a folder with one subfolder per label" : kind);
    return true;
}

/* Sizes only bound a batch, and asking for each would be most of the work that threads cannot
 * share. So in a long run of small files, only a few are asked about. */
static bool look_at(level *self, const entry *file, const char *path, struct stat *status) {
    enum { LONG_RUN = 64, STRIDE = 8, SMALL = 16 << 10 };
    *status = (struct stat){.st_mode = S_IFREG};
    bool ask = !file->is_file || self->small_files < LONG_RUN || self->small_files % STRIDE == 0;
    /* A broken link is kept as a file, to be reported when it cannot be read. */
    bool ok = !ask || !stat(path, status) || errno == ENOENT || errno == ELOOP;
    self->small_files = status->st_size <= SMALL ? self->small_files + 1 : 0;
    return ok;
}

/* Only names are gathered here. The files are read when the batch is decoded. */
static read_status fill_folder(input *self, read_batch *batch, read_error *error) {
    GArray *levels = self->state;
    for (size_t size = 0; levels->len && !member_batch_is_full(batch, size);) {
        level *current = &g_array_index(levels, level, levels->len - 1);
        if (current->next == current->entries->len) {
            g_array_set_size(levels, levels->len - 1);
            continue;
        }
        const entry *next = current->entries->pdata[current->next++];
        g_autofree char *path = g_build_filename(current->path, next->name, NULL);
        struct stat status;
        if (!look_at(current, next, path, &status)) {
            fail_errno(error, path);
            return READ_FAILED;
        }
        if (S_ISDIR(status.st_mode)) {
            bool names_label = levels->len == 1 && !current->is_maildir;
            level inner = {.label = names_label ? next->name : current->label,
                           .holds_mail = current->is_maildir};
            if (!enter(levels, path, inner, error))
                return READ_FAILED;
        } else if (S_ISREG(status.st_mode)) {
            member_add(batch, (member){path, current->label, .is_mail = current->holds_mail});
            size += (size_t)status.st_size;
        }
    }
    return batch->members->len ? READ_MORE : READ_END;
}

static void release_folder(void *levels) {
    g_array_unref(levels);
}

const format folder_format = {.description = "a folder",
                              .open = open_folder,
                              .fill = fill_folder,
                              .decode = member_decode_all,
                              .release = release_folder,
                              .has_labels = true};
