/* A folder with one subfolder per label, or a Maildir. Files come in the order of their names. */
#include "document.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

typedef struct level {
    char *path;
    const char *label; /* NULL at the top */
    GPtrArray *names;
    size_t next;
    dev_t device;
    ino_t inode;
    bool is_maildir, holds_mail;
} level;

static void clear_level(void *data) {
    level *self = data;
    g_free(self->path);
    g_ptr_array_unref(self->names);
}

static int compare_names(const void *one, const void *other) {
    return strcmp(*(char *const *)one, *(char *const *)other);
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
    inner.names = g_ptr_array_new_with_free_func(g_free);
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(folder)); errno = 0)
        if (inner.is_maildir ? word_in(entry->d_name, "cur new")
                             : *entry->d_name != '.' && !member_is_hidden(entry->d_name))
            g_ptr_array_add(inner.names, g_strdup(entry->d_name));
    bool ok = !errno || fail_errno(error, path);
    closedir(folder);
    g_ptr_array_sort(inner.names, compare_names);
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
        for (size_t i = 0; i < top->names->len && !labelled; i++)
            labelled = has_subfolder(top->path, top->names->pdata[i]);
    if (labelled && self->options->label)
        return input_refuse_label_option(self, error);
    const char *kind = top->is_maildir ? "a Maildir" : "a folder of files";
    if (!labelled && input_needs_labels(self))
        return input_refuse_unlabelled(self, kind, error);
    self->description = g_strdup(labelled ? "a folder with one subfolder per label" : kind);
    return true;
}

/* Only names are gathered here. The files are read when the batch is decoded. */
static read_status fill_folder(input *self, read_batch *batch, read_error *error) {
    GArray *levels = self->state;
    for (size_t size = 0; levels->len && !member_batch_is_full(batch, size);) {
        level *current = &g_array_index(levels, level, levels->len - 1);
        if (current->next == current->names->len) {
            g_array_set_size(levels, levels->len - 1);
            continue;
        }
        const char *name = current->names->pdata[current->next++];
        g_autofree char *path = g_build_filename(current->path, name, NULL);
        struct stat status = {.st_mode = S_IFREG};
        /* A broken link is kept as a file, to be reported when it cannot be read. */
        if (stat(path, &status) && errno != ENOENT && errno != ELOOP) {
            fail_errno(error, path);
            return READ_FAILED;
        }
        if (S_ISDIR(status.st_mode)) {
            bool names_label = levels->len == 1 && !current->is_maildir;
            level inner = {.label = names_label ? name : current->label,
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
