#include "text/encoder.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/maths.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/slots.h"
#include "os/threads.h"

#include <stdatomic.h>

enum {
    BATCH = 16,                /* texts in one call of the caller's function */
    ROUND = 16 * BATCH,        /* for each thread, between two reports of progress */
    REMEMBERED_BYTES = 1 << 25 /* past which the memory starts afresh */
};

struct bagwise_encoder {
    bagwise_encoder_spec spec;
    char name[BAGWISE_MAX_ENCODER_NAME_BYTES + 1], identity[BAGWISE_MAX_ENCODER_NAME_BYTES + 1];
    atomic_size_t references;
    uint64_t seed;
    bw_mutex lock; /* guards the memory that follows */
    bw_slots slots;
    bw_u64s hashes;
    bw_bytes vectors;
};

bool bw_is_encoder_name(const char *text) {
    bagwise_text line = {text, text ? strlen(text) : 0};
    for (size_t at = 0; at < line.size; at += bw_character_at(line, at).size)
        if (bw_is_unsafe(bw_character_at(line, at).code))
            return false;
    return line.size && line.size <= BAGWISE_MAX_ENCODER_NAME_BYTES;
}

bagwise_status bagwise_encoder_new(const bagwise_encoder_spec *spec, bagwise_encoder **encoder,
                                   bagwise_error *error) {
    *encoder = NULL;
    if (!bw_is_encoder_name(spec->name) || !bw_is_encoder_name(spec->identity) ||
        !spec->dimensions || spec->dimensions > BAGWISE_MAX_DIMENSIONS)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "an `encoder` needs a name and an identity, each a line of up to %d bytes, "
                       "and vectors of 1 to %d numbers",
                       BAGWISE_MAX_ENCODER_NAME_BYTES, BAGWISE_MAX_DIMENSIONS);
    bagwise_encoder *self = *encoder = bw_allocate(1, sizeof *self);
    if (!self)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    *self = (bagwise_encoder){*spec, .references = 1, bw_random_seed().first, BW_MUTEX_INIT};
    self->spec.name = memcpy(self->name, spec->name, strlen(spec->name) + 1);
    self->spec.identity = memcpy(self->identity, spec->identity, strlen(spec->identity) + 1);
    return BAGWISE_OK;
}

void bw_hold_encoder(bagwise_encoder **held, bagwise_encoder *encoder) {
    if (encoder)
        encoder->references++;
    bagwise_encoder_free(*held);
    *held = encoder;
}

void bagwise_encoder_free(bagwise_encoder *encoder) {
    if (!encoder || --encoder->references)
        return;
    if (encoder->spec.release)
        encoder->spec.release(encoder->spec.context);
    free(encoder->slots.slots);
    free(encoder->hashes.items);
    free(encoder->vectors.items);
    free(encoder);
}

const bagwise_encoder_spec *bagwise_encoder_spec_of(const bagwise_encoder *encoder) {
    return &encoder->spec;
}

bagwise_status bw_encoders_match(const bagwise_encoder *one, const bagwise_encoder *other,
                                 bagwise_error *error) {
    if (one->spec.dimensions == other->spec.dimensions &&
        strcmp(one->spec.identity, other->spec.identity) == 0)
        return BAGWISE_OK;
    return BW_FAIL(error, BAGWISE_ERROR_MISMATCH,
                   "the encoders differ (%.300s, and %.300s); use the one that the model was "
                   "trained with, or train it again",
                   one->spec.identity, other->spec.identity);
}

/* ---- Remembering ---- */

static bool recall(bagwise_encoder *self, uint64_t hash, int8_t *vector) {
    BW_HOLD(&self->lock);
    if (!self->hashes.count)
        return false;
    size_t size = self->spec.dimensions;
    bw_probe probe = bw_probe_start(&self->slots, hash);
    for (uint32_t entry; (entry = bw_probe_next(&self->slots, &probe)) != BW_NO_ID;)
        if (self->hashes.items[entry] == hash)
            return memcpy(vector, self->vectors.items + entry * size, size);
    return false;
}

static bagwise_status remember(bagwise_encoder *self, uint64_t hash, const int8_t *vector) {
    BW_HOLD(&self->lock);
    if (self->vectors.count + self->hashes.count * sizeof hash > REMEMBERED_BYTES) {
        BW_NEED(bw_slots_reset(&self->slots, BATCH, BATCH));
        self->hashes.count = self->vectors.count = 0;
    }
    size_t count = self->hashes.count;
    BW_NEED(BW_RESERVE(self->hashes, count) &&
            bw_slots_reserve(&self->slots, count + 1, count, bw_listed_hash, self->hashes.items) &&
            bw_append(&self->vectors, vector, self->spec.dimensions));
    bw_slots_add(&self->slots, hash, (uint32_t)count);
    self->hashes.items[self->hashes.count++] = hash;
    return BAGWISE_OK;
}

/* ---- Encoding ---- */

static bagwise_status quantise(const float *values, size_t count, int8_t *vector,
                               bagwise_error *error) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return BW_FAIL(error, BAGWISE_ERROR_INPUT, "the `encoder` gave NaN or an infinity");
        largest = bw_at_least(fabsf(values[i]), largest);
    }
    for (size_t i = 0; i < count; i++)
        vector[i] = (int8_t)(largest > 0 ? lround(values[i] / largest * INT8_MAX) : 0);
    return BAGWISE_OK;
}

void bw_unit_vector(const int8_t *vector, size_t dimensions, double *unit) {
    int32_t squares = 0;
    for (size_t i = 0; i < dimensions; i++)
        squares += vector[i] * vector[i];
    double scale = squares ? 1 / sqrt(squares) : 0;
    for (size_t i = 0; i < dimensions; i++)
        unit[i] = vector[i] * scale;
    unit[dimensions] = 1;
}

/* The texts whose vectors are not remembered. */
typedef struct news {
    bagwise_encoder *encoder;
    struct new_text {
        bagwise_text text;
        uint64_t hash;
        int8_t *vector;
    } * texts;
    size_t done;
} news;

static bagwise_status encode_batch(void *context, bw_task task) {
    const news *job = context;
    bagwise_encoder *self = job->encoder;
    const struct new_text *own = job->texts + job->done + task.items.first;
    size_t count = task.items.end - task.items.first, dimensions = self->spec.dimensions;
    bagwise_text texts[BATCH];
    for (size_t i = 0; i < count; i++)
        texts[i] = own[i].text;
    SCOPED_BLOCK float *values = bw_allocate(count * dimensions, sizeof *values);
    BW_NEED(values);
    bagwise_error cause = {.document = BAGWISE_NONE};
    cause.status = self->spec.encode(self->spec.context, texts, count, values, &cause);
    if (cause.status != BAGWISE_OK)
        return (*task.error = cause).status;
    for (size_t i = 0; i < count; i++) {
        BW_TRY(quantise(values + i * dimensions, dimensions, own[i].vector, task.error));
        BW_TRY(remember(self, own[i].hash, own[i].vector));
    }
    return BAGWISE_OK;
}

bagwise_status bw_encode_texts(bagwise_encoder *encoder, const bagwise_text *texts, size_t count,
                               unsigned threads, int8_t *vectors, bagwise_error *error) {
    const bagwise_encoder_spec *spec = &encoder->spec;
    SCOPED_BLOCK struct new_text *fresh = bw_allocate(count, sizeof *fresh);
    BW_NEED(fresh);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        bagwise_text part = bw_encoded_part(texts[i]);
        fresh[total] = (struct new_text){part, bw_hash_bytes(part.data, part.size, encoder->seed),
                                         vectors + i * spec->dimensions};
        total += !recall(encoder, fresh[total].hash, fresh[total].vector);
    }
    if (total && !spec->encode)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "the model needs its encoder, %.200s; see bagwise_model_set_encoder",
                       spec->name);
    threads = total > BATCH ? bw_thread_count(threads) : 1;
    for (news job = {encoder, fresh}; job.done < total;) {
        size_t size = bw_min(total - job.done, (size_t)ROUND * threads);
        BW_TRY(bw_parallel(threads, size, BATCH, encode_batch, &job, error));
        job.done += size;
        if (size < total && spec->progress && !spec->progress(spec->context, job.done, total))
            return BW_FAIL(error, BAGWISE_ERROR_CANCELLED, "cancelled");
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_encode(bagwise_encoder *encoder, const bagwise_text *texts, size_t count,
                              unsigned threads, float *vectors, bagwise_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!bw_is_utf8(texts[i]))
            return bw_blame(error, BW_FAIL(error, BAGWISE_ERROR_INPUT, "a text is not UTF-8"), i);
    size_t dimensions = encoder->spec.dimensions;
    SCOPED_BLOCK int8_t *kept = bw_allocate(count, dimensions);
    bagwise_status status =
        kept ? bw_encode_texts(encoder, texts, count, threads, kept, error) : BAGWISE_ERROR_MEMORY;
    for (size_t i = 0; status == BAGWISE_OK && i < count; i++) {
        double unit[BAGWISE_MAX_DIMENSIONS + 1];
        bw_unit_vector(kept + i * dimensions, dimensions, unit);
        for (size_t j = 0; j < dimensions; j++)
            vectors[i * dimensions + j] = (float)unit[j];
    }
    return bw_report(error, status);
}
