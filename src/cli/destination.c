#include "destination.h"

#include "arguments.h"
#include "mapping.h"
#include "os/paths.h"
#include "read/support/span.h"

/* The INPUT that is at the path, or is a folder around it; else NULL. */
static const char *input_holding(const invocation *call, const char *path) {
    for (size_t i = 0; i < call->input_count; i++) {
        bw_facts facts;
        if (bw_path_facts(call->inputs[i], &facts) == 0 && facts.kind == BW_FOLDER &&
            bw_is_within(path, facts))
            return call->inputs[i];
    }
    return arguments_input_at(call, path);
}

static bool is_read(const invocation *call, const char *path) {
    return bw_path_is(path, BW_PLAIN_FILE) && input_holding(call, path);
}

bool destination_open(invocation *call, const char *path, const char *extensions, screen *out) {
    if (is_read(call, path))
        return FAIL_USAGE(
            &call->why,
            "%s: the output would replace what it was made from; %sgive -o another "
            "name",
            path, call->command->options & ONLY(OPTION_ANNOTATE) ? "add --annotate, or " : "");
    return read_check_name(path, extensions, &call->why) == BAGWISE_OK &&
           screen_redirect(out, path, NULL, &call->why);
}

bool destination_save_page(invocation *call, const bagwise_buffer *page) {
    const char *path = call->values[OPTION_OUTPUT];
    return mapping_check() &&
           succeeded(bagwise_report_save(page, path, &call->why), path, &call->why);
}

/* The reader knows what an input comes back as, and whether whole, so it has its say too. */
static bool open_annotated(invocation *call, const char *path, read_options *how) {
    const char *filter = call->values[OPTION_KEEP] ? "--keep" : how->skip_bad ? "--skip-bad" : NULL;
    how->destination = path;
    how->as_workbook = read_name_is(path, "xlsx xlsm");
    how->in_place = is_read(call, path);
    if (how->in_place && filter)
        return FAIL_USAGE(&call->why,
                          "%s: the records that %s leaves out would be lost; give -o another name",
                          path, filter);
    /* As standard input, the file is held open by us and by the shell. */
    bool is_piped = option_is(arguments_input_at(call, path), "-");
    bagwise_output_rules rules = {.must_be_closed = how->in_place && !is_piped};
    return screen_redirect(&call->out, path, &rules, &call->why);
}

static bool run_into(invocation *call, const job *task, read_options *how, const char *path) {
    const char *extensions = call->values[OPTION_JSON] ? JSON_LINES_NAMES : "tsv csv";
    return (how->added_count ? open_annotated(call, path, how)
                             : destination_open(call, path, extensions, &call->out)) &&
           pipeline_run(call, task);
}

/* ---- Shards --------------------------------------------------------------------------------- */

typedef struct shard {
    char *destination, *source; /* in one block */
} shard;

typedef BW_ARRAY(shard) shards;

static bool add_shard(invocation *call, shards *all, const char *source, const char *name) {
    const char *folder = call->values[OPTION_OUTPUT];
    bagwise_buffer paths = {0};
    bw_format(&paths, "%s%s%s%c%s%c", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
              name + strspn(name, "/"), '\0', source, '\0');
    if (!paths.failed && BW_PUSH(*all, ((shard){paths.items, strchr(paths.items, '\0') + 1})))
        return true;
    bagwise_buffer_release(&paths);
    return allocated(false, &call->why);
}

/* A folder's tables keep their places in it. */
static bool add_input(invocation *call, const read_options *how, const char *input, shards *all) {
    const char *slash = strrchr(input, '/');
    if (strcmp(input, "-") == 0)
        return FAIL_USAGE(&call->why, "standard input has no name; give -o the name of a file");
    if (!bw_path_is(input, BW_FOLDER))
        return add_shard(call, all, input, slash ? slash : input);
    SCOPED_BUFFER tables = {0};
    bool done = read_list_tables(input, how, &tables, &call->why) == BAGWISE_OK &&
                (tables.count || FAIL(&call->why,
                                      "%s: it is not a folder of tables alone; move any other "
                                      "files out, or name the tables as INPUT",
                                      input));
    for (size_t at = 0; done && at < tables.count; at += strlen(tables.items + at) + 1)
        done = add_shard(call, all, tables.items + at, tables.items + at + strlen(input));
    return done;
}

static int compare_destinations(const void *one, const void *other) {
    return strcmp(((const shard *)one)->destination, ((const shard *)other)->destination);
}

/* No output may take the place of another, or of a table other than its own. */
static bool check_shards(invocation *call, shards *all) {
    qsort(all->items, all->count, sizeof(shard), compare_destinations);
    for (const shard *each = all->items; each < all->items + all->count; each++) {
        bw_facts from, to;
        if (each > all->items && compare_destinations(each - 1, each) == 0)
            return FAIL_USAGE(&call->why, "%s and %s would both become %s; run them in turn",
                              each[-1].source, each->source, each->destination);
        bool is_own = bw_path_facts(each->source, &from) == 0 &&
                      bw_path_facts(each->destination, &to) == 0 && bw_is_same_file(from, to);
        const char *around = is_own ? NULL : input_holding(call, each->destination);
        if (around)
            return FAIL_USAGE(&call->why,
                              "%s would lie among the input; give -o a folder apart from %s",
                              each->destination, around);
    }
    return true;
}

static bool run_shards(invocation *call, job *task, read_options *how) {
    if (!how->added_count || !call->input_count)
        return FAIL_USAGE(&call->why,
                          "%s is a folder, which gets each table of the INPUT with its answers; "
                          "give an INPUT and --annotate, or give -o the name of a file",
                          call->values[OPTION_OUTPUT]);
    shards all = {0};
    bool done = true;
    for (size_t i = 0; done && i < call->input_count; i++)
        done = add_input(call, how, call->inputs[i], &all);
    done = done && check_shards(call, &all);
    for (size_t i = 0; done && i < all.count; i++) {
        task->path = all.items[i].source;
        bw_make_folders_above(all.items[i].destination);
        done = run_into(call, task, how, all.items[i].destination) &&
               screen_commit(&call->out, &call->why);
        screen_close(&call->out);
    }
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].destination);
    BW_RELEASE(all);
    return done;
}

bool destination_run(invocation *call, job *task, read_options *how) {
    const char *path = call->values[OPTION_OUTPUT];
    if (!path || strcmp(path, "-") == 0)
        return pipeline_run(call, task);
    return bw_path_is(path, BW_FOLDER) || (*path && path[strlen(path) - 1] == '/')
               ? run_shards(call, task, how)
               : run_into(call, task, how, path);
}
