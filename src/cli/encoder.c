/* Threads share one helper. Each sends it a text and takes a ticket, and the vectors come back in
 * that order. So no request waits for more than one text of another's. */
#include "encoder.h"

#include <stdio.h>

#include "arguments.h"
#include "base/helper.h"
#include "base/parallel.h"
#include "failure.h"
#include "os/threads.h"

enum {
    USUAL_SECONDS = 60,
    DOWNLOAD_SECONDS = 3600,
    MOST_IN_FLIGHT = 32 /* texts that fit in the socket, so that sending never holds up reading */
};

typedef char field[BAGWISE_MAX_ENCODER_NAME_BYTES + 1];

typedef struct remote {
    field name, identity, dimensions, threads;
    size_t vector_bytes;
    bw_mutex lock; /* guards what follows, but for reading from the helper */
    bw_condition turn;
    bw_helper helper;
    uint64_t sent, answered;
    bagwise_error failure; /* which all who are waiting get */
    screen shown;          /* not the command's log, which other threads draw on */
} remote;

static unsigned seconds_allowed(void) {
    const char *setting = getenv("BAGWISE_ENCODER_SECONDS");
    unsigned seconds = setting ? (unsigned)strtoul(setting, NULL, 10) : 0;
    return seconds ? seconds : USUAL_SECONDS;
}

static bagwise_status receive(const remote *self, char *bytes, size_t size, bagwise_error *why) {
    for (size_t at = 0, got; at < size; at += got) {
        BW_TRY(bw_helper_read(&self->helper, bytes + at, size - at, &got, why));
        if (!got)
            return BW_FAIL(why, BAGWISE_ERROR_IO, "the encoder helper ended early; try again");
    }
    return BAGWISE_OK;
}

static bagwise_status receive_field(const remote *self, field text, bagwise_error *why) {
    for (size_t size = 0; size < sizeof(field); size++) {
        BW_TRY(receive(self, text + size, 1, why));
        if (!text[size])
            return BAGWISE_OK;
    }
    *text = '\0';
    return BW_FAIL(why, BAGWISE_ERROR_IO, "the encoder helper's reply is too long");
}

/* The helper says "wait" before a download, then "ready" and what it has opened. */
static bagwise_status start(remote *self, bagwise_error *why) {
    self->helper = (bw_helper){.name = "encoder", .seconds = seconds_allowed()};
    BW_TRY(bw_helper_start(&self->helper,
                           (const char *[]){self->name, self->identity, self->threads, NULL}, why));
    field word;
    BW_TRY(receive_field(self, word, why));
    while (strcmp(word, "wait") == 0) {
        progress_step(&self->shown, "Fetching the encoder");
        self->helper.seconds = DOWNLOAD_SECONDS;
        BW_TRY(receive_field(self, word, why));
    }
    self->helper.seconds = seconds_allowed();
    BW_TRY(receive_field(self, self->name, why));
    BW_TRY(receive_field(self, self->identity, why));
    return receive_field(self, self->dimensions, why);
}

static bagwise_status send_text(remote *self, bagwise_text text, bagwise_error *why) {
    struct {
        uint32_t size;
        char bytes[BAGWISE_ENCODED_BYTES];
    } request;
    request.size = (uint32_t)text.size;
    memcpy(request.bytes, text.data, text.size);
    if (!self->helper.child.process)
        BW_TRY(start(self, why));
    return bw_helper_write(&self->helper,
                           (bagwise_text){(char *)&request, sizeof request.size + text.size}, why);
}

/* After a failure, the last to leave stops the helper, and the next text starts another. */
static bagwise_status encode_one(remote *self, bagwise_text text, char *vector,
                                 bagwise_error *why) {
    bw_mutex_lock(&self->lock);
    while (self->sent - self->answered == MOST_IN_FLIGHT)
        bw_condition_wait(&self->turn, &self->lock);
    uint64_t ticket = self->sent++;
    if (self->failure.status == BAGWISE_OK)
        self->failure.status = send_text(self, text, &self->failure);
    while (self->answered != ticket)
        bw_condition_wait(&self->turn, &self->lock);
    bagwise_status status = self->failure.status;
    *why = self->failure;
    bw_mutex_unlock(&self->lock);
    if (status == BAGWISE_OK)
        status = receive(self, vector, self->vector_bytes, why);
    bw_mutex_lock(&self->lock);
    if (status != BAGWISE_OK)
        self->failure = *why;
    if (++self->answered == self->sent && self->failure.status != BAGWISE_OK) {
        bw_child_stop(&self->helper.child);
        self->failure.status = BAGWISE_OK;
    }
    bw_condition_wake_all(&self->turn);
    bw_mutex_unlock(&self->lock);
    return status;
}

static bagwise_status encode(void *context, const bagwise_text *texts, size_t count, float *vectors,
                             bagwise_error *why) {
    remote *self = context;
    for (size_t i = 0; i < count; i++)
        BW_TRY(encode_one(self, texts[i], (char *)vectors + i * self->vector_bytes, why));
    return BAGWISE_OK;
}

static bool show_progress(void *context, uint64_t done, uint64_t total) {
    remote *self = context;
    bw_mutex_lock(&self->lock);
    progress_update(&self->shown, done, total, "Encoding", done);
    if (done == total)
        progress_erase(&self->shown);
    bw_mutex_unlock(&self->lock);
    return true;
}

static void release(void *context) {
    remote *self = context;
    bw_child_stop(&self->helper.child);
    free(self);
}

static bagwise_status encoder_new(const invocation *call, const char *name, const char *identity,
                                  bagwise_encoder **encoder, bagwise_error *why) {
    remote *self = bw_allocate(1, sizeof *self);
    if (!self)
        return bw_report(why, BAGWISE_ERROR_MEMORY);
    *self = (remote){.lock = BW_MUTEX_INIT, .turn = BW_CONDITION_INIT, .shown = screen_open_log()};
    self->shown.muted = call->values[OPTION_QUIET] != NULL;
    self->shown.progress_due = 0;
    (void)snprintf(self->name, sizeof(field), "%s", name);
    (void)snprintf(self->identity, sizeof(field), "%s", identity);
    (void)snprintf(self->threads, sizeof(field), "%u", bw_thread_count(call->threads));
    bagwise_status status = start(self, why);
    progress_erase(&self->shown);
    bagwise_encoder_spec spec = {self->name, self->identity, strtoul(self->dimensions, NULL, 10),
                                 encode,     show_progress,  release,
                                 self};
    self->vector_bytes = spec.dimensions * sizeof(float);
    if (status == BAGWISE_OK)
        status = bagwise_encoder_new(&spec, encoder, why);
    if (status != BAGWISE_OK)
        release(self);
    return status;
}

bool encoder_start_for_options(invocation *call, bagwise_options *options) {
    const char *name = option_setting(call, "encoder");
    OWNED(bagwise_encoder) *encoder = NULL;
    return !name || (encoder_new(call, name, "", &encoder, &call->why) == BAGWISE_OK &&
                     bagwise_options_set_encoder(options, encoder, &call->why) == BAGWISE_OK);
}

bagwise_status encoder_start_for_model(void *call, bagwise_model *model,
                                       const bagwise_model *earlier, bagwise_error *why) {
    bagwise_encoder *wanted = bagwise_model_encoder(model);
    OWNED(bagwise_encoder) *encoder = NULL;
    bagwise_encoder *running = earlier ? bagwise_model_encoder(earlier) : NULL;
    if (!wanted || (running && bagwise_model_set_encoder(model, running, NULL) == BAGWISE_OK))
        return BAGWISE_OK;
    const bagwise_encoder_spec *spec = bagwise_encoder_spec_of(wanted);
    BW_TRY(encoder_new(call, spec->name, spec->identity, &encoder, why));
    return bagwise_model_set_encoder(model, encoder, why);
}
