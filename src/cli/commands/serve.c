#include "arguments.h"
#include "encoder.h"
#include "server/server.h"

enum { USUAL_PORT = 8700 };

static void announce(void *context, const char *url) {
    invocation *call = context;
    bw_format(&call->out.text, "%s\n", url);
    screen_show(&call->out);
    screen_line(&call->log, STYLE_PLAIN, "Serving %s%s. Stop with Ctrl-C.", call->model_path,
                call->values[OPTION_ALLOW_CHANGES] ? ", which requests may change" : ", read-only");
}

/* A request may log while `announce` still writes to the command's log, so this has its own. */
static void log_line(void *context, const char *line) {
    const invocation *call = context;
    SCOPED(screen_close) screen log = screen_open_log();
    log.muted = call->log.muted;
    screen_line(&log, STYLE_PLAIN, "%s: %s", call->model_path, line);
}

/* An empty one is a script's mistake, and must not quietly mean that there is no guard. */
static bool check_token(const char *token, bagwise_error *why) {
    bool sound = !token || *token;
    for (const char *byte = token; byte && *byte; byte++)
        sound &= *byte > ' ' && *byte <= '~';
    return sound || FAIL_USAGE(why, "BAGWISE_TOKEN must be printable ASCII, with no spaces and not "
                                    "empty; make one with: openssl rand -hex 32");
}

static bool run(invocation *call) {
    const char *token = getenv("BAGWISE_TOKEN");
    size_t port = USUAL_PORT;
    if (!option_integer(call, OPTION_PORT, 0, UINT16_MAX, &port) || !check_token(token, &call->why))
        return false;
    server_options options = {.model_path = call->model_path,
                              .host = call->values[OPTION_HOST],
                              .port = (unsigned)port,
                              .threads = call->threads,
                              .context = call,
                              .listening = announce,
                              .log = log_line,
                              .equip = encoder_start_for_model};
    serve_options serving = {token, call->values[OPTION_ALLOW_CHANGES] != NULL,
                             call->values[OPTION_CORRECTIONS]};
    if (serving.corrections_path && !serving.allow_changes)
        return FAIL_USAGE(&call->why, "--corrections needs --allow-changes");
    return server_serve(&options, &serving, &call->why) == BAGWISE_OK;
}

const command serve_command = {
    .name = "serve",
    .usage = "MODEL",
    .summary = "Answer and learn over HTTP",
    .about = "Prints its URL, on port 8700 unless told otherwise, and answers POST /predict and "
             "/explain until it is stopped. /openapi.json lists the rest. A replaced model is "
             "taken up by itself. If BAGWISE_TOKEN is set, requests must send it as a bearer "
             "token; any --host but loopback needs one.",
    .examples = "bagwise serve tickets.bw\n"
                "bagwise serve tickets.bw --allow-changes --corrections corrections.jsonl",
    .operands = MODEL_ALONE,
    .options = ONLY(OPTION_HOST) | ONLY(OPTION_PORT) | ONLY(OPTION_ALLOW_CHANGES) |
               ONLY(OPTION_CORRECTIONS),
    .run = run,
};
