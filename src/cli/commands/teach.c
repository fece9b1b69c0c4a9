#include "arguments.h"
#include "input/pipeline.h"
#include "os/process.h"
#include "server/server.h"

static void log_line(void *context, const char *line) {
    invocation *call = context;
    bagwise_buffer spelt = {0};
    options_respell(&spelt, line);
    screen_line(&call->log, STYLE_PLAIN, "%s", bw_buffer_string(&spelt));
    screen_show(&call->log);
    bagwise_buffer_release(&spelt);
}

/* With no display, xdg-open would start a text browser that no one could see. The shell is only
 * there to leave the browser running. */
static bool open_in_browser(const char *url) {
#ifdef __APPLE__
    const char *opener = "open";
#else
    const char *opener = getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
#endif
    opener = getenv("BROWSER") ? getenv("BROWSER") : opener;
    const char *script = "command -v \"$0\" && { \"$0\" \"$1\" >/dev/null 2>&1 & }";
    bagwise_buffer ignored = {0};
    bw_process shell = {.command = (const char *const[]){"sh", "-c", script, opener, url, NULL},
                        .seconds = 5,
                        .most_bytes = 4096,
                        .output = &ignored};
    bool opened = opener && bw_process_run(&shell) == 0 && shell.succeeded;
    bagwise_buffer_release(&ignored);
    return opened;
}

static void announce(void *context, const char *url) {
    invocation *call = context;
    bw_format(&call->out.text, "%s\n", url);
    screen_show(&call->out);
    bool opened = !call->values[OPTION_NO_BROWSER] && open_in_browser(url);
    log_line(call, opened ? "That page should open in your browser. Stop with Ctrl-C."
                          : "Open that address in a browser. Stop with Ctrl-C.");
}

static bool run(invocation *call) {
    size_t port = 0;
    if (!option_integer(call, OPTION_PORT, 0, UINT16_MAX, &port))
        return false;
    if (call->input_count != 1)
        return FAIL_USAGE(&call->why, "teach takes one file or folder");
    read_options reading = pipeline_read_options(call, &(job){.takes = TAKE_ANY});
    reading.labels = reading.label_column ? READ_LABELS_REQUIRED : READ_LABELS_IGNORED;
    server_options options = {.model_path = call->values[OPTION_OUTPUT],
                              .port = (unsigned)port,
                              .threads = call->threads,
                              .context = call,
                              .listening = announce,
                              .log = log_line};
    teach_options teaching = {call->inputs[0], &reading, call->values[OPTION_KEYWORDS]};
    return server_teach(&options, &teaching, &call->why) == BAGWISE_OK;
}

const command teach_command = {
    .name = "teach",
    .usage = "INPUT -o MODEL",
    .summary = "Start from no labels, on a page in your browser",
    .about = "Opens a page on which you name the categories and label a few texts, while the model "
             "learns to label the rest. Download the input from there, labelled. Each label is "
             "saved at once, beside the model, and the same command carries on where you stopped. "
             "With --label-column, the labels that the input already has count as yours.",
    .examples = "bagwise teach answers.xlsx -o answers.bw\n"
                "bagwise teach survey.csv -o why.bw --text-column why --keywords words.csv",
    .operands = INPUTS,
    .options = ONLY(OPTION_OUTPUT) | ONLY(OPTION_KEYWORDS) | ONLY(OPTION_PORT) |
               ONLY(OPTION_NO_BROWSER) | INPUT_OPTIONS | ONLY(OPTION_LABEL_COLUMN),
    .run = run,
};
