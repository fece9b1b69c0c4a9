#include "arguments.h"
#include "input/pipeline.h"
#include "models.h"
#include "os/process.h"
#include "server/server.h"

#include <stdio.h>

typedef struct teaching {
    invocation *call;
    char *redirect; /* the path of the page that the browser was given, or NULL */
} teaching;

static void log_line(void *context, const char *line) {
    screen_relay(&((teaching *)context)->call->log, STYLE_PLAIN, "%s", line);
}

/* Anyone can read a browser's command line, so the token goes in a page that only its owner can. It
 * is beside the model, since a confined browser has a /tmp of its own. */
static bool write_redirect(teaching *self, const char *url) {
    SCOPED_BUFFER name = {0}, page = {0};
    bw_format(&name, "%s.XXXXXX.html", self->call->values[OPTION_OUTPUT]);
    bw_format(&page,
              "<!DOCTYPE html>\n<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n"
              "<a href=\"%s\">Open bagwise teach</a>\n",
              url, url);
    if (*bw_buffer_string(&name) && !page.failed &&
        bw_write_unique_file(name.items, bw_buffer_text(&page)) == 0)
        self->redirect = realpath(name.items, NULL);
    return self->redirect != NULL;
}

/* With no display, xdg-open would start a text browser that no one could see. The shell is only
 * there to leave the browser running. */
static bool open_in_browser(teaching *self, const char *url) {
#ifdef __APPLE__
    const char *opener = "open";
#else
    const char *opener = getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
#endif
    opener = getenv("BROWSER") ? getenv("BROWSER") : opener;
    if (!opener || !write_redirect(self, url))
        return false;
    const char *script = "command -v \"$0\" && { \"$0\" \"$1\" >/dev/null 2>&1 & }";
    SCOPED_BUFFER ignored = {0};
    bw_process shell = {.command =
                            (const char *const[]){"sh", "-c", script, opener, self->redirect, NULL},
                        .seconds = 5,
                        .most_bytes = 4096,
                        .output = &ignored,
                        .is_launcher = true};
    return bw_process_run(&shell) == 0 && shell.succeeded;
}

static void announce(void *context, const char *url) {
    invocation *call = ((teaching *)context)->call;
    bw_format(&call->out.text, "%s\n", url);
    screen_show(&call->out);
    bool opened = !call->values[OPTION_NO_BROWSER] && open_in_browser(context, url);
    log_line(context, opened ? "That page should open in your browser. Stop with Ctrl-C."
                             : "Open that address in a browser. Stop with Ctrl-C.");
}

static bool run(invocation *call) {
    size_t port = 0;
    if (!option_integer(call, OPTION_PORT, 0, UINT16_MAX, &port))
        return false;
    if (call->input_count != 1)
        return FAIL_USAGE(&call->why, "teach takes one file or folder");
    read_options reading = pipeline_read_options(call, &(job){.takes = TAKE_ANY});
    reading.labels = reading.label_column ? READ_LABELS_OPTIONAL : READ_LABELS_IGNORED;
    teaching self = {.call = call};
    server_options options = {.model_path = call->values[OPTION_OUTPUT],
                              .port = (unsigned)port,
                              .threads = call->threads,
                              .context = &self,
                              .listening = announce,
                              .log = log_line};
    teach_options wanted = {call->inputs[0], &reading, NULL, call->values[OPTION_KEYWORDS]};
    bool done = model_options(call, &wanted.model_options) &&
                server_teach(&options, &wanted, &call->why) == BAGWISE_OK;
    if (self.redirect)
        (void)remove(self.redirect);
    free(self.redirect);
    bagwise_options_free(wanted.model_options);
    return done;
}

const command teach_command = {
    .name = "teach",
    .usage = "INPUT -o MODEL",
    .summary = "Start from no labels, on a page in your browser",
    .about =
        "Opens a page that proposes categories, on which you label a few texts while the model "
        "learns to label the rest. It gives each category's share, a report, and the input "
        "labelled. Each label is saved at once, beside the model, and the same command carries "
        "on where you stopped. With --label-column, the labels that the input already has "
        "count as yours.",
    .examples = "bagwise teach answers.xlsx -o answers.bw\n"
                "bagwise teach survey.csv -o why.bw --text-column why --keywords words.csv",
    .operands = INPUTS,
    .options = ONLY(OPTION_OUTPUT) | ONLY(OPTION_KEYWORDS) | ONLY(OPTION_PORT) |
               ONLY(OPTION_NO_BROWSER) | INPUT_OPTIONS | ONLY(OPTION_LABEL_COLUMN) |
               ONLY(OPTION_LABEL_SEPARATOR) | ENCODER_OPTION | TAGS_OPTION,
    .run = run,
};
