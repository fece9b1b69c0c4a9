/* bagwise: a Naive Bayes text classifier.
 *
 *   options -> trainer -> model -> scorer
 *
 * A trainer adds up labelled documents. Finishing it gives a model, which never changes and may be
 * shared by threads. A scorer is one thread's scratch space for using a model.
 *
 * Text is UTF-8. A function that can fail returns a status and, if `error` is not NULL, describes
 * the failure there; its other outputs are then NULL or unspecified. Every `_free` accepts NULL.
 * `threads` is the most threads that a call may use, with 0 for all usable cores; it never changes
 * a result. The library never prints or exits, and has no global state.
 */
#ifndef BAGWISE_H
#define BAGWISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if !defined(_WIN32)
#define BAGWISE_API __attribute__((visibility("default")))
#elif defined(BAGWISE_BUILDING)
#define BAGWISE_API __declspec(dllexport)
#else
#define BAGWISE_API
#endif

#define BAGWISE_VERSION "0.3.0"

/* Past these limits a call fails with BAGWISE_ERROR_LIMIT, except that a longer token is cut. */
#define BAGWISE_MAX_DOCUMENT_BYTES ((size_t)256 << 20)
#define BAGWISE_MAX_LABEL_BYTES 1024
#define BAGWISE_MAX_TOKEN_BYTES 1024
#define BAGWISE_MAX_CLASSES 100000
#define BAGWISE_MAX_TERMS 1000000000 /* counting a term once for each class that has it */
#define BAGWISE_MAX_DOCUMENTS 2000000000
#define BAGWISE_MAX_NGRAMS 8
#define BAGWISE_MAX_DIMENSIONS 2048
#define BAGWISE_MAX_ENCODER_NAME_BYTES 511
#define BAGWISE_MAX_GROUPS 10000
#define BAGWISE_MAX_SHARES 2000000 /* groups x classes */
#define BAGWISE_MAX_THREADS 1024   /* a larger `threads` stands for this many */

/* No such class or document. */
#define BAGWISE_NONE SIZE_MAX

typedef enum bagwise_status {
    BAGWISE_OK,
    BAGWISE_ERROR_MEMORY,      /* out of memory */
    BAGWISE_ERROR_OPTION,      /* an unknown option, a bad value, or options that conflict */
    BAGWISE_ERROR_INPUT,       /* invalid UTF-8, an empty label, no documents */
    BAGWISE_ERROR_LIMIT,       /* past one of the limits above */
    BAGWISE_ERROR_IO,          /* the system refused; see `system_error` */
    BAGWISE_ERROR_FORMAT,      /* not a model, or a damaged one */
    BAGWISE_ERROR_VERSION,     /* a model from a newer release */
    BAGWISE_ERROR_MISMATCH,    /* models whose settings differ */
    BAGWISE_ERROR_NOT_LEARNT,  /* asked to forget a document that the model does not hold */
    BAGWISE_ERROR_UNSUPPORTED, /* this model cannot do that, e.g. predict with one class */
    BAGWISE_ERROR_CANCELLED,   /* the progress callback asked to stop */
    BAGWISE_ERROR_CONFLICT     /* saving would erase what the file now holds */
} bagwise_status;

typedef struct bagwise_error {
    bagwise_status status;
    int system_error; /* errno for BAGWISE_ERROR_IO, else 0 */
    size_t document;  /* which document of a batch is at fault, or BAGWISE_NONE */
    /* One line with the cause and the cure. It names no path that the caller gave. An option is
     * named in backticks, as `min-df`, so that a front end can spell it in its own way. */
    char message[1024];
} bagwise_error;

/* A run of bytes. Only texts that the library returns as labels end in a NUL. */
typedef struct bagwise_text {
    const char *data;
    size_t size;
} bagwise_text;

/* Bytes that grow. Zeroed, it is empty. Once memory has run out it stays `failed`, so that a
 * writer need check only at the end. */
typedef struct bagwise_buffer {
    char *items;
    size_t count, capacity;
    bool failed;
} bagwise_buffer;

/* A document counts once toward each of its labels. Only for a tagger may it have none. */
typedef struct bagwise_document {
    bagwise_text text;
    const bagwise_text *labels;
    size_t label_count;
    /* It was picked for being hard, as a correction or a suggested text is, and not drawn at
     * random. It teaches like any other, but no estimate rests on it. */
    bool chosen;
} bagwise_document;

typedef struct bagwise_options bagwise_options;
typedef struct bagwise_trainer bagwise_trainer;
typedef struct bagwise_model bagwise_model;
typedef struct bagwise_scorer bagwise_scorer;
typedef struct bagwise_lock bagwise_lock;
typedef struct bagwise_mix bagwise_mix;

BAGWISE_API const char *bagwise_version(void);

/* The tokeniser's vector kernel: "avx512", "avx2", "neon" or "portable". The environment variable
 * BAGWISE_KERNEL picks another that the processor supports. All give the same results. */
BAGWISE_API const char *bagwise_kernel(void);

/* The cores that this process may use, within any quota: what `threads` = 0 stands for. */
BAGWISE_API unsigned bagwise_usable_cores(void);

/* Frees its bytes, and leaves it empty. */
BAGWISE_API void bagwise_buffer_release(bagwise_buffer *buffer);

/* ---- Options --------------------------------------------------------------------------------
 *
 *   name        values (default first)
 *   method      auto, multinomial, complement, bernoulli
 *   weight      count, binary, tfidf      not for auto
 *   alpha       1, any number above 0     not for auto
 *   unseen      ignore, smooth            multinomial only
 *   prior       data, uniform
 *   ngrams      1 to 8                    unset, it is 1, and auto picks its own terms
 *   tokens      words, whitespace
 *   keep-case   false, true
 *   stop-words  none, english             or a list
 *   vocabulary                            a list
 *   stem        none, or a Snowball language such as english
 *   min-df      1, any whole number
 *   max-df      1, any share above 0
 *   max-terms   0 (all), any whole number
 *   labels      folded (trimmed, normalised, any case), cased (the same, but case matters), exact
 *   forget      true, false               whether to keep what forgetting and correcting need
 *   tags        false, true               a tagger says yes or no to each label
 *   tokenizer   2, 1                      1 is for models that must merge with those of 0.1.0
 *   encoder                               auto only; see bagwise_options_set_encoder
 */

typedef enum bagwise_option_kind {
    BAGWISE_OPTION_CHOICE, /* a word */
    BAGWISE_OPTION_FLAG,   /* true or false */
    BAGWISE_OPTION_WHOLE,
    BAGWISE_OPTION_REAL,
    BAGWISE_OPTION_LIST, /* lines, or a word that names a list */
    BAGWISE_OPTION_NAME  /* any line of text */
} bagwise_option_kind;

typedef enum bagwise_option_topic {
    BAGWISE_TOPIC_METHOD,
    BAGWISE_TOPIC_TERMS, /* how texts and labels are read */
    BAGWISE_TOPIC_FILE   /* what the model keeps; it changes no answer */
} bagwise_option_topic;

typedef struct bagwise_option_info {
    const char *name;
    bagwise_option_kind kind;
    bagwise_option_topic topic;
    const char *initial; /* the default; NULL for unset */
    const char *values;  /* between bars: choices in lower case, and placeholders in capitals */
    const char *help;    /* a phrase; for a flag, what departing from the default does */
} bagwise_option_info;

/* The table above, for front ends to make their own from. NULL past its end. */
BAGWISE_API const bagwise_option_info *bagwise_option_at(size_t index);

BAGWISE_API bagwise_status bagwise_options_new(bagwise_options **options, bagwise_error *error);
BAGWISE_API void bagwise_options_free(bagwise_options *options);
BAGWISE_API bagwise_status bagwise_options_set(bagwise_options *options, const char *name,
                                               const char *value, bagwise_error *error);

/* Sets "stop-words" or "vocabulary" to a copy of `lines`: a word or phrase on each line. */
BAGWISE_API bagwise_status bagwise_options_set_list(bagwise_options *options, const char *name,
                                                    bagwise_text lines, bagwise_error *error);

/* Fails if options conflict. bagwise_trainer_new checks the same. */
BAGWISE_API bagwise_status bagwise_options_check(const bagwise_options *options,
                                                 bagwise_error *error);

/* ---- Encoders ------------------------------------------------------------------------------
 *
 * An encoder turns a text into a vector that stands for its meaning. The library has none of its
 * own: it calls yours, for a bounded sample in training and then for texts whose words leave doubt.
 * It remembers vectors, so a text is seldom encoded twice. Threads may share an encoder. */

typedef struct bagwise_encoder bagwise_encoder;

/* An encoder is given no more of a text than this. */
#define BAGWISE_ENCODED_BYTES 2048

typedef struct bagwise_encoder_spec {
    const char *name;     /* by which a program can find it again */
    const char *identity; /* differs whenever the vectors would, as a hash of its files does */
    size_t dimensions;
    /* Fills `vectors[count * dimensions]`, on any scale. A vector must depend on its text alone.
     * Several threads may call this at once. To fail, it writes `error->message`. */
    bagwise_status (*encode)(void *context, const bagwise_text *texts, size_t count, float *vectors,
                             bagwise_error *error);
    /* Optional. Called now and then while many texts are encoded. False cancels the call. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    void (*release)(void *context); /* optional; called when nothing uses the encoder any more */
    void *context;
} bagwise_encoder_spec;

/* Options, trainers and models keep their encoder alive, so it may be freed once they have it. */
BAGWISE_API bagwise_status bagwise_encoder_new(const bagwise_encoder_spec *spec,
                                               bagwise_encoder **encoder, bagwise_error *error);
BAGWISE_API void bagwise_encoder_free(bagwise_encoder *encoder);
BAGWISE_API const bagwise_encoder_spec *bagwise_encoder_spec_of(const bagwise_encoder *encoder);

/* Fills `vectors[count * dimensions]` with the texts' vectors, of unit length. */
BAGWISE_API bagwise_status bagwise_encode(bagwise_encoder *encoder, const bagwise_text *texts,
                                          size_t count, unsigned threads, float *vectors,
                                          bagwise_error *error);

/* Also sets the option "encoder" to its name. Models that are made with the options have it too. */
BAGWISE_API bagwise_status bagwise_options_set_encoder(bagwise_options *options,
                                                       bagwise_encoder *encoder,
                                                       bagwise_error *error);

/* Each is NULL if there is none. A model that was loaded has only a description, with no `encode`.
 * That is enough to forget, merge and export. */
BAGWISE_API bagwise_encoder *bagwise_options_encoder(const bagwise_options *options);
BAGWISE_API bagwise_encoder *bagwise_model_encoder(const bagwise_model *model);

/* Gives a loaded model an encoder of the identity described. Call it before any other use. */
BAGWISE_API bagwise_status bagwise_model_set_encoder(bagwise_model *model, bagwise_encoder *encoder,
                                                     bagwise_error *error);

/* ---- Training ------------------------------------------------------------------------------
 *
 * The model depends only on which documents went in: not on their order, the thread count, or how
 * they were shared among trainers. After a failure, a trainer can only be freed. */

/* `options` may be NULL for the defaults. */
BAGWISE_API bagwise_status bagwise_trainer_new(const bagwise_options *options,
                                               bagwise_trainer **trainer, bagwise_error *error);

/* A trainer that holds all that `model` has learnt, with its options and notes. */
BAGWISE_API bagwise_status bagwise_trainer_resume(const bagwise_model *model,
                                                  bagwise_trainer **trainer, bagwise_error *error);

/* The same, but the class `from` is now called `to`, and is merged into any class of that name.
 * That gives the model that training on the new labels would. With a `to` of NULL the class is
 * retired: its sums and keywords go, and so do a classifier's documents that have no other label.
 */
BAGWISE_API bagwise_status bagwise_trainer_relabel(const bagwise_model *model, bagwise_text from,
                                                   const bagwise_text *to,
                                                   bagwise_trainer **trainer, bagwise_error *error);
BAGWISE_API void bagwise_trainer_free(bagwise_trainer *trainer);

/* Several threads may call this on one trainer at once. Its other calls need it to themselves. */
BAGWISE_API bagwise_status bagwise_trainer_add(bagwise_trainer *trainer,
                                               const bagwise_document *documents, size_t count,
                                               unsigned threads, bagwise_error *error);

/* Takes documents out of the sums exactly. Each must have been learnt, with the same labels. They
 * leave auto's sample and pool too, and if those were full, no others take their places. */
BAGWISE_API bagwise_status bagwise_trainer_forget(bagwise_trainer *trainer,
                                                  const bagwise_document *documents, size_t count,
                                                  bagwise_error *error);

/* What bagwise_trainer_correct did with its documents. It adds to these counts. */
typedef struct bagwise_corrections {
    uint64_t added, moved, known;
} bagwise_corrections;

/* Makes the model hold each text under the given labels: it adds a new text, moves every copy that
 * is held under other labels, and leaves one that is already so. Later documents overrule earlier
 * ones. Only a new text becomes `chosen`: one that is moved stays what it was. A class keeps its
 * spelling. */
BAGWISE_API bagwise_status bagwise_trainer_correct(bagwise_trainer *trainer,
                                                   const bagwise_document *documents, size_t count,
                                                   bagwise_corrections *corrections,
                                                   bagwise_error *error);

/* For auto. Each keyword is a word or phrase with the labels that it speaks for. */
BAGWISE_API bagwise_status bagwise_trainer_add_keywords(bagwise_trainer *trainer,
                                                        const bagwise_document *keywords,
                                                        size_t count, bagwise_error *error);

/* For auto. Adds to the pool of unlabelled text, of which the model keeps a bounded sample. Several
 * threads may call this at once. */
BAGWISE_API bagwise_status bagwise_trainer_add_unlabelled(bagwise_trainer *trainer,
                                                          const bagwise_text *texts, size_t count,
                                                          unsigned threads, bagwise_error *error);

/* Takes every copy of these texts out of the pool, if it has them. Several threads may call this.
 */
BAGWISE_API bagwise_status bagwise_trainer_forget_unlabelled(bagwise_trainer *trainer,
                                                             const bagwise_text *texts,
                                                             size_t count, bagwise_error *error);

/* Adds all that `model` has learnt. Its options must be the trainer's. */
BAGWISE_API bagwise_status bagwise_trainer_merge(bagwise_trainer *trainer,
                                                 const bagwise_model *model, bagwise_error *error);

/* Keeps a short UTF-8 string in the model for the caller's own use, such as a column's name. Where
 * merged models disagree on a key, the value that sorts first stays. */
BAGWISE_API bagwise_status bagwise_trainer_set_note(bagwise_trainer *trainer, const char *key,
                                                    const char *value, bagwise_error *error);

/* Makes the model. This uses the trainer up: afterwards it can only be freed. */
BAGWISE_API bagwise_status bagwise_trainer_finish(bagwise_trainer *trainer, unsigned threads,
                                                  bagwise_model **model, bagwise_error *error);

/* A small copy that can only predict and explain. It holds no sample or fingerprints, no term
 * found in fewer than `min_df` documents, and at most `max_terms` terms (0 for no bound). */
BAGWISE_API bagwise_status bagwise_model_export(const bagwise_model *model, uint64_t min_df,
                                                uint64_t max_terms, unsigned threads,
                                                bagwise_model **exported, bagwise_error *error);

/* ---- Files --------------------------------------------------------------------------------- */

BAGWISE_API bagwise_status bagwise_model_load(const char *path, bagwise_model **model,
                                              bagwise_error *error);

/* Like bagwise_model_load, but uses the file in place, which starts sooner. The file may be
 * replaced, as saving does, but must not be overwritten in place (as by cp) while in use. */
BAGWISE_API bagwise_status bagwise_model_map(const char *path, bagwise_model **model,
                                             bagwise_error *error);

/* A model's file in memory. The first copies `bytes`; the second's result lives with the model. */
BAGWISE_API bagwise_status bagwise_model_from_bytes(bagwise_text bytes, bagwise_model **model,
                                                    bagwise_error *error);
BAGWISE_API bagwise_text bagwise_model_bytes(const bagwise_model *model);
BAGWISE_API void bagwise_model_free(bagwise_model *model);

/* Replaces the file atomically and durably, or leaves it as it was. It follows symbolic links,
 * keeps an old file's permissions, makes a new one private, waits for other writers, and refuses
 * to overwrite anything but a model or an empty file. */
BAGWISE_API bagwise_status bagwise_model_save(const bagwise_model *model, const char *path,
                                              bagwise_error *error);

/* A model's checksum tells its contents from any other's. The second reads only the start of the
 * file, so it is a cheap way to see that a model has been replaced. It gives 0 if no model is
 * there.
 */
BAGWISE_API uint64_t bagwise_model_checksum(const bagwise_model *model);
BAGWISE_API bagwise_status bagwise_file_checksum(const char *path, uint64_t *checksum,
                                                 bagwise_error *error);

typedef struct bagwise_save_conditions {
    uint64_t replaces;     /* unless 0, the checksum of the only model that may be replaced */
    bool keep_usable;      /* a model that can predict may not be replaced by one that cannot */
    bool keep_corrections; /* nor one with chosen documents by one that lacks them */
} bagwise_save_conditions;

/* Saves if the conditions hold under the file's lock, and else gives BAGWISE_ERROR_CONFLICT. */
BAGWISE_API bagwise_status bagwise_model_save_if(const bagwise_model *model, const char *path,
                                                 const bagwise_save_conditions *conditions,
                                                 bagwise_error *error);

/* Fails as bagwise_model_save would for a path that it cannot or must not write. Call it before
 * long work. */
BAGWISE_API bagwise_status bagwise_check_destination(const char *path, bagwise_error *error);

/* To change a saved model while others may be changing it too: lock, load, train, save through the
 * lock (once), free the lock. The file need not exist yet. Readers need no lock. */
BAGWISE_API bagwise_status bagwise_lock_new(const char *path, bagwise_lock **lock,
                                            bagwise_error *error);
BAGWISE_API bagwise_status bagwise_lock_save(bagwise_lock *lock, const bagwise_model *model,
                                             bagwise_error *error);
BAGWISE_API void bagwise_lock_free(bagwise_lock *lock);

/* Any other file can be saved as safely as a model: open, write, commit, free. Opening waits for
 * other writers. Until the commit the old file stays whole, and may be read; freeing an output that
 * is not committed, or being killed, changes nothing. If another program has changed the file
 * meanwhile, the commit leaves that, with BAGWISE_ERROR_CONFLICT. An output is for one thread at a
 * time. */
typedef struct bagwise_output bagwise_output;

/* NULL or zeroed, they replace anything but a model, and give a new file the usual permissions. */
typedef struct bagwise_output_rules {
    const char *what; /* a noun for messages, such as "report"; it must outlive the output */
    bool is_private;  /* a new file is for its owner alone */
    /* Whether a file that is not empty may be replaced, from its first 4,096 bytes. */
    bool (*may_replace)(void *context, bagwise_text start);
    void *context;
    /* For a file that others add to: on Linux, it is not replaced while any of them has it open. */
    bool must_be_closed;
} bagwise_output_rules;

/* Fails as opening would, but neither waits nor writes. */
BAGWISE_API bagwise_status bagwise_output_check(const char *path, const bagwise_output_rules *rules,
                                                bagwise_error *error);
BAGWISE_API bagwise_status bagwise_output_open(const char *path, const bagwise_output_rules *rules,
                                               bagwise_output **output, bagwise_error *error);

/* Each write goes straight to the system, so gather small pieces first. */
BAGWISE_API bagwise_status bagwise_output_write(bagwise_output *output, bagwise_text bytes,
                                                bagwise_error *error);
BAGWISE_API bagwise_status bagwise_output_commit(bagwise_output *output, bagwise_error *error);
BAGWISE_API void bagwise_output_free(bagwise_output *output);

/* ---- What a model holds. Returned pointers live as long as the model. ---------------------- */

typedef struct bagwise_summary {
    uint64_t documents;
    size_t classes;
    size_t terms;             /* that take part in scoring */
    double mean_length;       /* tokens in a training document, stop words included */
    size_t sampled;           /* auto: the documents behind expected_accuracy; may be 0 */
    double expected_accuracy; /* on new text, from 0 to 1 (a tagger's micro-F1); else NaN */
    bool exported;
    unsigned format_version; /* of the file that it was read from */
    bool tagger;
    size_t keywords, unlabelled; /* the distinct keywords and unlabelled texts that it keeps */
    uint64_t chosen;             /* of the documents; 0 if it keeps no fingerprints */
    /* A repeat is a text that the model holds, or nearly. Where few documents are repeats of
     * others, these are 0 and NaN, and every text is taken for a new one. */
    double repeat_share, expected_repeat_accuracy;
} bagwise_summary;

typedef struct bagwise_class {
    const char *label; /* the commonest spelling */
    uint64_t documents;
    double total;         /* textbook methods: the sum of its terms' values, e.g. its word count */
    size_t sampled;       /* auto: its documents among those behind expected_accuracy */
    size_t sampled_right; /* how many of them were labelled rightly */
} bagwise_class;

/* A term that auto makes of one of a text's first tokens reads "<lead> token". */
typedef struct bagwise_term {
    bagwise_text text;  /* tokens joined by spaces; a text's edges read <start> and <end> */
    double count;       /* its occurrences in the text, or its sum in the model */
    uint64_t documents; /* training documents that hold it; 0 if the model does not score it */
} bagwise_term;

BAGWISE_API bagwise_summary bagwise_model_summary(const bagwise_model *model);

/* Classes are numbered from 0, in the bytewise order of their labels. */
BAGWISE_API bagwise_class bagwise_model_class(const bagwise_model *model, size_t class_index);

/* How many of the distinct documents that `other` holds, or of its chosen ones, `model` does not
 * hold under the same labels. A model with no fingerprints holds none. */
BAGWISE_API uint64_t bagwise_model_lacks(const bagwise_model *model, const bagwise_model *other,
                                         bool only_chosen);

/* The class that training would put `label` in, or BAGWISE_NONE. */
BAGWISE_API bagwise_status bagwise_model_find_class(const bagwise_model *model, bagwise_text label,
                                                    size_t *class_index, bagwise_error *error);

/* An option's value in a form that bagwise_options_set takes, or NULL if it is unset or does not
 * apply to the method. A list reads "list", and bagwise_model_list gives its lines. */
BAGWISE_API const char *bagwise_model_option(const bagwise_model *model, const char *name);
BAGWISE_API bagwise_text bagwise_model_list(const bagwise_model *model, const char *name);

/* The notes that the command keeps, so that it reads later input in the same way. */
#define BAGWISE_NOTE_TEXT_COLUMN "text-column"
#define BAGWISE_NOTE_LABEL_COLUMN "label-column"
#define BAGWISE_NOTE_LABEL_SEPARATOR "label-separator"

/* Names a program that can make this very model again. Resuming or merging drops this note. */
#define BAGWISE_NOTE_MADE_BY "made-by"

/* NULL if there is no such note. */
BAGWISE_API const char *bagwise_model_note(const bagwise_model *model, const char *key);

/* `term` is valid during the call. `class_index` is BAGWISE_NONE for a whole model's terms. */
typedef void bagwise_term_visitor(void *context, size_t class_index, const bagwise_term *term);

/* Visits every scored term, shorter n-grams first, each length in its tokens' bytewise order. */
BAGWISE_API bagwise_status bagwise_model_terms(const bagwise_model *model,
                                               bagwise_term_visitor *visit, void *context,
                                               bagwise_error *error);

/* Visits up to `top` terms for each class in turn, the most telling first. */
BAGWISE_API bagwise_status bagwise_model_telling_terms(const bagwise_model *model, size_t top,
                                                       bagwise_term_visitor *visit, void *context,
                                                       bagwise_error *error);

/* The same for people: up to a `top` of 100, it passes over a term that holds a better one or is
 * part of one, so that one phrase is not shown eight ways. */
BAGWISE_API bagwise_status bagwise_model_top_terms(const bagwise_model *model, size_t top,
                                                   bagwise_term_visitor *visit, void *context,
                                                   bagwise_error *error);

/* ---- Predicting ---------------------------------------------------------------------------- */

typedef struct bagwise_answer {
    size_t class_index; /* the best class; ties go to the lowest number */
    double confidence;  /* its probability */
    size_t known;       /* the text's distinct terms that the model scores */
} bagwise_answer;

/* Fills `answers[count]` and, unless it is NULL, `log_probabilities[count * classes]`. */
BAGWISE_API bagwise_status bagwise_predict(const bagwise_model *model, const bagwise_text *texts,
                                           size_t count, unsigned threads, bagwise_answer *answers,
                                           double *log_probabilities, bagwise_error *error);

/* Says that `bytes` more text will be scored. Once the total repays it, this builds tables that
 * make all the model's scorers many times faster, with the same results. Any thread may call it
 * at any time; bagwise_predict does so itself. */
BAGWISE_API bagwise_status bagwise_model_expect(const bagwise_model *model, uint64_t bytes,
                                                unsigned threads, bagwise_error *error);

/* The model must outlive the scorer. What a scorer returns is valid until it is given another
 * text. A failure leaves it usable. */
BAGWISE_API bagwise_status bagwise_scorer_new(const bagwise_model *model, bagwise_scorer **scorer,
                                              bagwise_error *error);
BAGWISE_API void bagwise_scorer_free(bagwise_scorer *scorer);

BAGWISE_API bagwise_status bagwise_score(bagwise_scorer *scorer, bagwise_text text,
                                         bagwise_answer *answer, bagwise_error *error);

/* Scores a training text of an auto model as if it had never been learnt. `copies` are all the
 * training documents with that text's content hash. It finds any near-copies itself. */
BAGWISE_API bagwise_status bagwise_score_left_out(bagwise_scorer *scorer,
                                                  const bagwise_document *copies, size_t count,
                                                  bagwise_answer *answer, bagwise_error *error);

typedef struct bagwise_guess {
    size_t class_index;
    double probability; /* the softmax of the scores; for a tagger, the label's own */
    double score;       /* for multinomial, the natural log of the joint */
} bagwise_guess;

/* For the text scored last: one class's standing, and the best `top` classes (or all, if
 * there are fewer), best first. */
BAGWISE_API bagwise_guess bagwise_scorer_guess(const bagwise_scorer *scorer, size_t class_index);
BAGWISE_API const bagwise_guess *bagwise_scorer_rank(bagwise_scorer *scorer, size_t top);

/* For the text scored last by an auto model, from 0 to 1: about the share of ordinary new texts
 * that look less familiar. NaN where the model cannot tell: for a tagger, an export of 0.1.0, or
 * one with no texts to leave out. */
BAGWISE_API bagwise_status bagwise_scorer_familiarity(bagwise_scorer *scorer, double *familiarity,
                                                      bagwise_error *error);

/* ---- Deciding -------------------------------------------------------------------------------
 *
 * A policy says what the caller wants. A model turns it into a rule, once, and the rule turns each
 * text's scores into a decision: zero or more labels, with a reason when there are none. */

/* Zeroed, it asks for a label wherever there is evidence. */
typedef struct bagwise_policy {
    bool has_precision, has_min_confidence;
    double precision; /* auto: the share of the labels given that must be right */
    double min_confidence;
    bool guess;       /* without either of those: give a label even to a text with no evidence */
    const char *find; /* a text gets this label or none, and a precision is this label's own */
    bool has_recall;
    double recall;    /* auto, with `find`: the share of that label's texts that must get it */
    bagwise_mix *mix; /* of the input, so that a precision holds for it too; may be NULL */
    bool adapt;       /* auto: answer under that mix */
} bagwise_policy;

typedef struct bagwise_rule {
    double min_confidence;  /* above 1 where no confidence is enough */
    double min_familiarity; /* 0 where it is not asked for */
    bool needs_evidence;

    /* With a precision or a recall: the share of texts expected to get a label, the share of those
     * labels that are right, and the share of the true labels that they find. */
    double answered, precision, recall;
    uint64_t labels_needed; /* about how many more, if there are too few to keep the promise */
    bool stricter;          /* the mix makes it withhold more */
    bool judges_repeats;    /* a text that the model holds, or nearly, needs only this confidence */
    double min_repeat_confidence;

    /* The library's own. */
    bool finds, adapts;
    size_t found;
    double min_adapted[2];
    const struct bw_traffic *traffic;
} bagwise_rule;

typedef enum bagwise_abstention {
    BAGWISE_ANSWERED,
    BAGWISE_NO_EVIDENCE, /* nothing in the text is scored */
    BAGWISE_UNFAMILIAR,  /* the text is unlike all that the model learnt */
    BAGWISE_UNSURE,      /* the confidence is too low */
    BAGWISE_ABSTENTIONS
} bagwise_abstention;

typedef struct bagwise_decision {
    const bagwise_guess *labels; /* best first; at most one unless the model is a tagger */
    size_t label_count;
    bagwise_abstention reason; /* a tagger that is sure of no tags has answered */
    bagwise_answer best;       /* whether or not it was given */
    bagwise_guess subject;     /* the label to find, or else the best: its probability is shown */
} bagwise_decision;

/* `policy` may be NULL for a zeroed one. */
BAGWISE_API bagwise_status bagwise_model_rule(const bagwise_model *model,
                                              const bagwise_policy *policy, bagwise_rule *rule,
                                              bagwise_error *error);

/* Scores a text, as bagwise_score does, and decides. `labels` is valid until the scorer is given
 * another text. */
BAGWISE_API bagwise_status bagwise_decide(bagwise_scorer *scorer, bagwise_text text,
                                          const bagwise_rule *rule, bagwise_decision *decision,
                                          bagwise_error *error);

/* "no evidence", "unfamiliar" or "unsure"; NULL for BAGWISE_ANSWERED. */
BAGWISE_API const char *bagwise_abstention_name(bagwise_abstention reason);

/* ---- The mix of classes ---------------------------------------------------------------------
 *
 * A promise rests on how the training texts fared. Where the input has more of some classes, or
 * texts of no class, it holds only if the rule knows. A mix is a summary of the input, of a fixed
 * size. Threads may share one. */

/* The model must outlive the mix. Unless `earlier` is NULL, it starts with what that mix has seen,
 * as when a model is replaced, provided that the classes are the same. */
BAGWISE_API bagwise_status bagwise_mix_new(const bagwise_model *model, bagwise_mix *earlier,
                                           bagwise_mix **mix, bagwise_error *error);
BAGWISE_API void bagwise_mix_free(bagwise_mix *mix);

/* For input that can be read twice: add all of it, and then name the mix in a policy. A rule made
 * from that is valid until the mix is given more texts or freed. */
BAGWISE_API bagwise_status bagwise_mix_add(bagwise_mix *mix, const bagwise_text *texts,
                                           size_t count, unsigned threads, bagwise_error *error);

/* For a stream: decides as bagwise_decide does, by the last few hundred texts that were given
 * to this function, under any policy. Unless `rule` is NULL, it receives the figures of the rule
 * that was used, to be read and not to decide with. */
BAGWISE_API bagwise_status bagwise_mix_decide(bagwise_mix *mix, bagwise_scorer *scorer,
                                              bagwise_text text, const bagwise_policy *policy,
                                              bagwise_decision *decision, bagwise_rule *rule,
                                              bagwise_error *error);

/* How the input differs from the training texts. A figure is NaN where the model cannot tell. */
typedef struct bagwise_shift {
    double texts;    /* behind these figures */
    double distance; /* the share of texts that would have to change class for the mixes to match */
    double unfamiliar; /* the share with a familiarity below 0.05 */
    double strangers;  /* the share that seem to be of no class; 0 unless that is clear */
    bool differs;      /* the mixes are further apart than chance explains */
} bagwise_shift;

BAGWISE_API bagwise_status bagwise_mix_shift(bagwise_mix *mix, bagwise_shift *shift,
                                             bagwise_error *error);

/* ---- Shares ---------------------------------------------------------------------------------
 *
 * How much of some input has each label, corrected for the model's errors. The calls on one
 * bagwise_shares are for one thread at a time. */

typedef struct bagwise_shares bagwise_shares;

typedef struct bagwise_row {
    bagwise_document document; /* its labels are read only if it is checked */
    bagwise_text group;        /* such as a month or a region; `data` is NULL for none */
    double weight;             /* a survey's weight, or 1 */
    bool checked;              /* it was drawn at random, and a person gave it these labels */
} bagwise_row;

typedef struct bagwise_share {
    const char *group; /* NULL for the whole input */
    const char *label;
    double share, low, high;     /* from 0 to 1, with its 95% interval */
    uint64_t documents, checked; /* the group's rows */
    uint64_t unknown_labels; /* of its checked rows, which the model lacks: they count for none */
} bagwise_share;

/* The model must outlive it. */
BAGWISE_API bagwise_status bagwise_shares_new(const bagwise_model *model, bagwise_shares **shares,
                                              bagwise_error *error);
BAGWISE_API void bagwise_shares_free(bagwise_shares *shares);
BAGWISE_API bagwise_status bagwise_shares_add(bagwise_shares *shares, const bagwise_row *rows,
                                              size_t count, unsigned threads, bagwise_error *error);

/* The same for rows of which the model has learnt some, which would flatter it. They are scored by
 * `held_out`, a model that has learnt none of them. Some rows must then be checked. */
BAGWISE_API bagwise_status bagwise_shares_add_held_out(bagwise_shares *shares,
                                                       const bagwise_model *held_out,
                                                       const bagwise_row *rows, size_t count,
                                                       unsigned threads, bagwise_error *error);

/* A share for each class in turn: of the whole input, and then of each group, in the order of their
 * names. If any row was checked, the intervals rest on those rows alone, and hold however poor the
 * model is. `list` is valid until the next call on `shares`. */
BAGWISE_API bagwise_status bagwise_shares_estimate(bagwise_shares *shares,
                                                   const bagwise_share **list, size_t *count,
                                                   bagwise_error *error);

/* About how many more of its group's rows must be checked to narrow a share to +- `margin`. */
BAGWISE_API uint64_t bagwise_share_checks_needed(const bagwise_share *share, double margin);

/* ---- Explaining ---------------------------------------------------------------------------- */

typedef struct bagwise_terms {
    const bagwise_term *terms; /* distinct, known or not; shorter n-grams first, in text order */
    size_t count;
    size_t length;         /* tokens in the text, stop words included */
    uint64_t content_hash; /* equal for texts that the model cannot tell apart */
} bagwise_terms;

/* Splits a text into terms as the model does. This works for a model with one class too. */
BAGWISE_API bagwise_status bagwise_analyze(bagwise_scorer *scorer, bagwise_text text,
                                           bagwise_terms *terms, bagwise_error *error);

typedef struct bagwise_reason {
    bagwise_term term;
    double value;        /* what the method makes of the count */
    double contribution; /* to the class's score */
    double likelihood;   /* multinomial and bernoulli: P(term | class); else NaN */
    double class_sum;    /* textbook methods: the term's sum in the class, before smoothing */
    double from_keyword, from_pool; /* auto: the parts of the contribution that come from those */
} bagwise_reason;

/* score = base + all contributions. The terms and their order are the same for every class. */
typedef struct bagwise_reasons {
    double base;
    const bagwise_reason *reasons;
    size_t count;
} bagwise_reasons;

/* The arithmetic behind one class's score for the text last given to bagwise_score, which must
 * still be in memory. `reasons` is valid until the next call of this function. */
BAGWISE_API bagwise_status bagwise_explain(bagwise_scorer *scorer, size_t class_index,
                                           bagwise_reasons *reasons, bagwise_error *error);

typedef struct bagwise_word {
    size_t offset, size; /* in bytes of the original text; in order, never overlapping */
    double pull;         /* above 0 for the class, below 0 for its rival, in units of score */
} bagwise_word;

/* Shares the gap between two classes' contributions among the words of that same text. With
 * BAGWISE_NONE as the rival, as suits a tagger, it shares the class's own contributions. */
BAGWISE_API bagwise_status bagwise_explain_words(bagwise_scorer *scorer, size_t class_index,
                                                 size_t rival_index, const bagwise_word **words,
                                                 size_t *count, bagwise_error *error);

/* ---- Evaluating -----------------------------------------------------------------------------
 *
 * An evaluation compares a model's answers with the true labels. Its results depend on neither the
 * order of the documents nor the thread count. After a failure, it can only be freed. */

typedef struct bagwise_evaluation bagwise_evaluation;

/* How to run a long call. Zeroed, it uses every core and reports nothing. */
typedef struct bagwise_job {
    unsigned threads;
    /* Called on the caller's thread, with the documents judged so far. False cancels the call. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
} bagwise_job;

/* The model must outlive the evaluation. `policy` may be NULL. */
BAGWISE_API bagwise_status bagwise_evaluation_new(const bagwise_model *model,
                                                  const bagwise_policy *policy,
                                                  bagwise_evaluation **evaluation,
                                                  bagwise_error *error);
BAGWISE_API void bagwise_evaluation_free(bagwise_evaluation *evaluation);

/* Tests the model on more documents. Several threads may call this at once. `sources` says where
 * each came from, for the report; if it is NULL, they are numbered from 1. */
BAGWISE_API bagwise_status bagwise_evaluation_add(bagwise_evaluation *evaluation,
                                                  const bagwise_document *documents,
                                                  const bagwise_text *sources, size_t count,
                                                  unsigned threads, bagwise_error *error);

/* Deals the documents into `folds` (0 for 10), and tests each fold on a model of the others. Copies
 * and near-copies of a text stay together. `options`, `policy` and `job` may be NULL. */
BAGWISE_API bagwise_status bagwise_cross_validate(const bagwise_options *options,
                                                  const bagwise_policy *policy,
                                                  const bagwise_document *documents, size_t count,
                                                  size_t folds, const bagwise_job *job,
                                                  bagwise_evaluation **evaluation,
                                                  bagwise_error *error);

/* The same, to find the `suspects`. With 0 `folds`, auto leaves out one text at a time. */
BAGWISE_API bagwise_status bagwise_audit(const bagwise_options *options,
                                         const bagwise_document *documents, size_t count,
                                         size_t folds, const bagwise_job *job,
                                         bagwise_evaluation **evaluation, bagwise_error *error);

typedef struct bagwise_class_metrics {
    const char *label;
    bool learnt;                        /* false for a label that the model lacks */
    uint64_t support, predicted, right; /* documents that have it, were given it, and both */
    double f1;
    uint64_t given, given_right; /* what the policy delivered */
} bagwise_class_metrics;

/* Documents of one class that were taken for another. Of several true labels, the likeliest is
 * charged. For a tagger: the likeliest tag that was missed, and the surest that was wrong. */
typedef struct bagwise_confusion {
    size_t truth, predicted; /* in the metrics' `classes` */
    uint64_t documents;
} bagwise_confusion;

/* The answers whose confidence lies in one fifteenth of the range. */
typedef struct bagwise_bin {
    uint64_t answers, right;
    double confidence; /* their mean; NaN if there are none */
} bagwise_bin;

/* What a policy with this `min_confidence` would have given. */
typedef struct bagwise_cutoff {
    double min_confidence;
    uint64_t answers, right;
} bagwise_cutoff;

/* The lowest cutoff that reached a precision. It has no answers if none did. */
typedef struct bagwise_goal {
    double precision;
    bagwise_cutoff cutoff;
} bagwise_goal;

/* A label that looks wrong. For a tagger, `label` is NULL if the suggested tag seems to be missing,
 * and `suggested` is NULL if the label seems not to belong. */
typedef struct bagwise_suspect {
    size_t document;
    const char *label, *suggested;
    double confidence; /* the probability of `suggested`, or else that `label` does not apply */
} bagwise_suspect;

enum { BAGWISE_BINS = 15, BAGWISE_GOALS = 3 };

typedef struct bagwise_metrics {
    bool tagger;
    size_t folds;            /* 0 unless folds were held out */
    uint64_t documents;      /* all that were tested */
    uint64_t multi_labelled; /* those with several labels */
    uint64_t best_right;     /* those whose best guess is one of their labels */
    uint64_t right;          /* the same or, for a tagger, those with exactly the right tags */
    /* Sums over the classes. Precision and recall are the last over the other two. */
    uint64_t true_labels, predicted_labels, right_labels;
    double micro_f1, macro_f1, calibration_error;
    bool too_good; /* so far above what the model expects that it may have learnt these documents */

    /* Where the model tells repeats apart: their share, and the share of each kind that is right.
     * Cross-validation tests only new texts, so it gives what the whole model expects of repeats,
     * which for a tagger is their micro-F1. */
    double repeat_share, repeat_accuracy, new_accuracy;

    /* What the policy did. */
    bool selective;                          /* it asks for more than a label for every text */
    size_t found;                            /* the class to find, or BAGWISE_NONE */
    uint64_t decisions[BAGWISE_ABSTENTIONS]; /* documents, by the reason for their decision */
    uint64_t answered;                       /* documents that were given a label */
    uint64_t given, given_right;             /* those labels */
    uint64_t strangers, strangers_declined;  /* documents with only labels that the model lacks */

    const bagwise_class_metrics *classes; /* the model's, then the labels that it lacks */
    size_t class_count;
    const bagwise_confusion *confusions; /* the commonest first */
    size_t confusion_count;
    bagwise_bin bins[BAGWISE_BINS]; /* for a tagger, of every tag that is at least 5% likely */
    const bagwise_cutoff *curve;    /* the highest first */
    size_t curve_count;
    bagwise_goal goals[BAGWISE_GOALS]; /* 90, 95 and 99% */
    const bagwise_suspect *suspects;   /* after an audit; the most suspect first */
    size_t suspect_count;
    size_t quoted; /* the mistakes that its report shows */
} bagwise_metrics;

/* The results, which live as long as the evaluation. Once this or any call below has been made, no
 * more documents can be added. */
BAGWISE_API bagwise_status bagwise_evaluation_metrics(bagwise_evaluation *evaluation,
                                                      const bagwise_metrics **metrics,
                                                      bagwise_error *error);

/* Adds the results to `out` as one JSON object. */
BAGWISE_API bagwise_status bagwise_evaluation_json(bagwise_evaluation *evaluation,
                                                   bagwise_buffer *out, bagwise_error *error);

/* Zeroed, it names nothing and quotes the most confident mistakes. Paths lose their folders. */
typedef struct bagwise_report_options {
    const char *model_name;
    const char *const *inputs;
    size_t input_count;
    bool no_text;
} bagwise_report_options;

/* Adds the results to `out` as an HTML page that needs no other file. `options` may be NULL. */
BAGWISE_API bagwise_status bagwise_report(bagwise_evaluation *evaluation,
                                          const bagwise_report_options *options,
                                          bagwise_buffer *out, bagwise_error *error);

/* A page that draws the `list` from bagwise_shares_estimate. */
BAGWISE_API bagwise_status bagwise_shares_report(const bagwise_share *list, size_t count,
                                                 const bagwise_report_options *options,
                                                 bagwise_buffer *out, bagwise_error *error);

/* Saves such a page as bagwise_model_save does a model: it overwrites only a report or an empty
 * file. With a `page` of NULL it just checks that it could. */
BAGWISE_API bagwise_status bagwise_report_save(const bagwise_buffer *page, const char *path,
                                               bagwise_error *error);

/* ---- Choosing what to label ----------------------------------------------------------------- */

typedef struct bagwise_suggestion {
    size_t document;       /* its place in `texts` */
    bagwise_answer answer; /* the model's guess */
} bagwise_suggestion;

/* Picks up to `top` texts that are worth labelling next, the best first: a varied batch that the
 * model is unsure of, with an eye for rare classes. None is blank, is held by the model under a
 * label, or repeats another. The model may have only one class. */
BAGWISE_API bagwise_status bagwise_suggest(const bagwise_model *model, const bagwise_text *texts,
                                           size_t count, size_t top, unsigned threads,
                                           bagwise_suggestion *suggestions, size_t *found,
                                           bagwise_error *error);

/* Visits up to `top` words that speak for a class and are not yet keywords, the best first. */
BAGWISE_API bagwise_status bagwise_suggest_keywords(const bagwise_model *model, size_t class_index,
                                                    size_t top, bagwise_term_visitor *visit,
                                                    void *context, bagwise_error *error);

/* ---- Topics and search ---------------------------------------------------------------------- */

#define BAGWISE_MAX_TOPICS 1000
enum { BAGWISE_TOPIC_TERM_COUNT = 8, BAGWISE_TOPIC_EXAMPLE_COUNT = 3 };

typedef struct bagwise_topics bagwise_topics;

/* Zeroed, it groups all the texts into as many topics as a person can read. */
typedef struct bagwise_topic_options {
    size_t most;
    /* Takes only the texts that this model finds unfamiliar or is unsure of, and gives only the
     * groups that hang together. */
    const bagwise_model *new_to;
    bagwise_encoder *encoder; /* unless NULL, texts are also grouped by what they mean */
} bagwise_topic_options;

/* Documents and examples are places in `texts`. */
typedef struct bagwise_topic {
    const char *name;                             /* no two topics have the same */
    const char *terms[BAGWISE_TOPIC_TERM_COUNT];  /* the most telling first */
    size_t examples[BAGWISE_TOPIC_EXAMPLE_COUNT]; /* the most typical first */
    const size_t *documents;                      /* in order */
    size_t term_count, example_count, document_count;
} bagwise_topic;

/* Proposes categories for texts that have none. A text is in one topic or, if it has no word in
 * common with the others, in none. `options` may be NULL. */
BAGWISE_API bagwise_status bagwise_find_topics(const bagwise_text *texts, size_t count,
                                               const bagwise_topic_options *options,
                                               unsigned threads, bagwise_topics **topics,
                                               bagwise_error *error);

/* The largest comes first. NULL past the end. */
BAGWISE_API const bagwise_topic *bagwise_topics_at(const bagwise_topics *topics, size_t index);
BAGWISE_API void bagwise_topics_free(bagwise_topics *topics);

/* Sets `matches[count]`: whether each text has all the words of `query`, in any case. A word also
 * matches those that start with it, unless it is in double quotes, as a phrase may be. Commas part
 * alternatives. An empty query matches every text. */
BAGWISE_API bagwise_status bagwise_search(bagwise_text query, const bagwise_text *texts,
                                          size_t count, bool *matches, bagwise_error *error);

/* ---- JSON -----------------------------------------------------------------------------------
 *
 * Each appends one object, with no newline, and a comma before it if `out` ends in a value. These
 * are the objects of the command's --json. A `top` may be more than there are. */

/* For the decision that `scorer` made last, with the probabilities of the best `top` classes and
 * of every label given. */
BAGWISE_API bagwise_status bagwise_decision_json(bagwise_scorer *scorer,
                                                 const bagwise_decision *decision, size_t top,
                                                 bagwise_buffer *out, bagwise_error *error);

/* The arithmetic behind those same classes. The text must still be in memory. */
BAGWISE_API bagwise_status bagwise_explanation_json(bagwise_scorer *scorer,
                                                    const bagwise_decision *decision, size_t top,
                                                    bagwise_buffer *out, bagwise_error *error);

BAGWISE_API bagwise_status bagwise_share_json(const bagwise_share *share, bagwise_buffer *out,
                                              bagwise_error *error);

/* The model's settings and classes, with the `top` most telling terms of each. */
BAGWISE_API bagwise_status bagwise_model_json(const bagwise_model *model, size_t top,
                                              bagwise_buffer *out, bagwise_error *error);

/* A topic that was found among `texts`. `numbers` has what to call each of them; if it is NULL,
 * they are numbered from 1. */
BAGWISE_API bagwise_status bagwise_topic_json(const bagwise_topic *topic, const bagwise_text *texts,
                                              const uint64_t *numbers, bagwise_buffer *out,
                                              bagwise_error *error);

#ifdef __cplusplus
}
#endif

#endif
