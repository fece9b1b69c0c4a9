/* bagwise._core: the library's calls, with capsules for handles. _core.pyi has the signatures.
 *
 * Texts arrive in tuples, which cannot change, so their bytes are used in place while the GIL is
 * released. `start` is a batch's position in the user's whole input, for error messages. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <bagwise.h>

/* ---- Errors and handles ---------------------------------------------------------------------- */

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

static PyObject *fail_in_batch(const bagwise_error *error, Py_ssize_t start) {
    PyObject *type = error->status == BAGWISE_ERROR_MEMORY ? PyExc_MemoryError : PyExc_ValueError;
    if (error->document == BAGWISE_NONE || error->status == BAGWISE_ERROR_UNSUPPORTED)
        return PyErr_Format(type, "%s", error->message);
    return PyErr_Format(type, "the document at position %zu: %s", (size_t)start + error->document,
                        error->message);
}

static PyObject *fail(const bagwise_error *error) {
    return fail_in_batch(error, 0);
}

static PyObject *fail_on_file(const bagwise_error *error, const char *path) {
    if (error->status == BAGWISE_ERROR_MEMORY)
        return fail(error);
    if (error->status != BAGWISE_ERROR_IO)
        return PyErr_Format(PyExc_ValueError, "%s: %s", path, error->message);
    PyObject *details =
        Py_BuildValue("isN", error->system_error, error->message, PyUnicode_DecodeFSDefault(path));
    if (details)
        PyErr_SetObject(PyExc_OSError, details);
    Py_XDECREF(details);
    return NULL;
}

static PyObject *none_unless(bagwise_status status, const bagwise_error *error) {
    return status ? fail(error) : Py_NewRef(Py_None);
}

/* Defines wrap_KIND, which takes ownership, and to_KIND, a converter for PyArg_ParseTuple. */
#define DEFINE_HANDLE(kind)                                                                        \
    static void free_##kind(PyObject *capsule) {                                                   \
        bagwise_##kind##_free(PyCapsule_GetPointer(capsule, "bagwise." #kind));                    \
    }                                                                                              \
    static PyObject *wrap_##kind(bagwise_##kind *handle) {                                         \
        PyObject *capsule = PyCapsule_New(handle, "bagwise." #kind, free_##kind);                  \
        if (!capsule)                                                                              \
            bagwise_##kind##_free(handle);                                                         \
        return capsule;                                                                            \
    }                                                                                              \
    static int to_##kind(PyObject *capsule, bagwise_##kind **handle) {                             \
        *handle = PyCapsule_GetPointer(capsule, "bagwise." #kind);                                 \
        return *handle != NULL;                                                                    \
    }

DEFINE_HANDLE(options)
DEFINE_HANDLE(trainer)
DEFINE_HANDLE(model)
DEFINE_HANDLE(scorer)

/* Borrows the UTF-8 of a str or bytes. */
static int to_text(PyObject *object, bagwise_text *text) {
    Py_ssize_t size = 0;
    char *bytes = NULL;
    if (PyUnicode_Check(object))
        text->data = PyUnicode_AsUTF8AndSize(object, &size);
    else
        text->data = PyBytes_AsStringAndSize(object, &bytes, &size) == 0 ? bytes : NULL;
    text->size = (size_t)size;
    return text->data != NULL;
}

/* Borrows a tuple's first `count` texts. The caller frees the array with PyMem_Free. */
static bagwise_text *borrow_texts(PyObject *tuple, size_t count) {
    bagwise_text *texts = PyMem_Calloc(count, sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (size_t i = 0; texts && i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, (Py_ssize_t)i);
        if (!item || !to_text(item, &texts[i])) {
            PyMem_Free(texts);
            return NULL;
        }
    }
    return texts;
}

/* Stores `item`, which is NULL if making it failed, in a new list; or else clears `*list`. */
static void set_or_clear(PyObject **list, size_t index, PyObject *item) {
    if (!item || PyList_SetItem(*list, (Py_ssize_t)index, item) < 0)
        Py_CLEAR(*list);
}

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)

/* ---- Training -------------------------------------------------------------------------------- */

static PyObject *options_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    bagwise_options *options;
    bagwise_error error;
    return bagwise_options_new(&options, &error) ? fail(&error) : wrap_options(options);
}

FUNCTION(options_set) {
    bagwise_options *options;
    const char *name, *value;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&ss", to_options, &options, &name, &value))
        return NULL;
    return none_unless(bagwise_options_set(options, name, value, &error), &error);
}

FUNCTION(options_set_list) {
    bagwise_options *options;
    const char *name;
    bagwise_text lines;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&sO&", to_options, &options, &name, to_text, &lines))
        return NULL;
    return none_unless(bagwise_options_set_list(options, name, lines, &error), &error);
}

FUNCTION(trainer_new) {
    bagwise_options *options;
    bagwise_trainer *trainer;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_options, &options))
        return NULL;
    return bagwise_trainer_new(options, &trainer, &error) ? fail(&error) : wrap_trainer(trainer);
}

FUNCTION(trainer_resume) {
    bagwise_model *model;
    bagwise_trainer *trainer;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_model, &model))
        return NULL;
    WITHOUT_GIL(status = bagwise_trainer_resume(model, &trainer, &error));
    return status ? fail(&error) : wrap_trainer(trainer);
}

FUNCTION(trainer_update) {
    bagwise_trainer *trainer;
    PyObject *text_tuple, *label_tuple, *result = NULL;
    Py_ssize_t start;
    unsigned threads;
    int forget;
    if (!PyArg_ParseTuple(args, "O&O!O!nIp", to_trainer, &trainer, &PyTuple_Type, &text_tuple,
                          &PyTuple_Type, &label_tuple, &start, &threads, &forget))
        return NULL;

    size_t count = (size_t)PyTuple_Size(text_tuple);
    bagwise_document *documents = PyMem_Calloc(count, sizeof *documents);
    if (!documents)
        return PyErr_NoMemory();
    bagwise_text *texts = borrow_texts(text_tuple, count);
    bagwise_text *labels = texts ? borrow_texts(label_tuple, count) : NULL;
    if (labels) {
        for (size_t i = 0; i < count; i++)
            documents[i] = (bagwise_document){texts[i], &labels[i], 1};
        bagwise_status status;
        bagwise_error error;
        WITHOUT_GIL(status = forget
                                 ? bagwise_trainer_forget(trainer, documents, count, &error)
                                 : bagwise_trainer_add(trainer, documents, count, threads, &error));
        result = status ? fail_in_batch(&error, start) : Py_NewRef(Py_None);
    }
    PyMem_Free(labels);
    PyMem_Free(texts);
    PyMem_Free(documents);
    return result;
}

FUNCTION(trainer_merge) {
    bagwise_trainer *trainer;
    bagwise_model *model;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&O&", to_trainer, &trainer, to_model, &model))
        return NULL;
    WITHOUT_GIL(status = bagwise_trainer_merge(trainer, model, &error));
    return none_unless(status, &error);
}

FUNCTION(trainer_set_note) {
    bagwise_trainer *trainer;
    const char *key, *value;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&ss", to_trainer, &trainer, &key, &value))
        return NULL;
    return none_unless(bagwise_trainer_set_note(trainer, key, value, &error), &error);
}

FUNCTION(trainer_finish) {
    bagwise_trainer *trainer;
    unsigned threads;
    bagwise_model *model;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&I", to_trainer, &trainer, &threads))
        return NULL;
    WITHOUT_GIL(status = bagwise_trainer_finish(trainer, threads, &model, &error));
    return status ? fail(&error) : wrap_model(model);
}

FUNCTION(model_export) {
    bagwise_model *model, *exported;
    unsigned long long min_df, max_terms;
    unsigned threads;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&KKI", to_model, &model, &min_df, &max_terms, &threads))
        return NULL;
    WITHOUT_GIL(status =
                    bagwise_model_export(model, min_df, max_terms, threads, &exported, &error));
    return status ? fail(&error) : wrap_model(exported);
}

/* ---- Files ----------------------------------------------------------------------------------- */

FUNCTION(model_load) {
    const char *path;
    bagwise_model *model;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    WITHOUT_GIL(status = bagwise_model_load(path, &model, &error));
    return status ? fail_on_file(&error, path) : wrap_model(model);
}

FUNCTION(model_save) {
    bagwise_model *model;
    const char *path;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&y", to_model, &model, &path))
        return NULL;
    WITHOUT_GIL(status = bagwise_model_save(model, path, &error));
    return status ? fail_on_file(&error, path) : Py_NewRef(Py_None);
}

FUNCTION(model_from_bytes) {
    bagwise_text bytes;
    bagwise_model *model;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_text, &bytes))
        return NULL;
    WITHOUT_GIL(status = bagwise_model_from_bytes(bytes, &model, &error));
    return status ? fail(&error) : wrap_model(model);
}

FUNCTION(model_bytes) {
    bagwise_model *model;
    if (!PyArg_ParseTuple(args, "O&", to_model, &model))
        return NULL;
    bagwise_text bytes = bagwise_model_bytes(model);
    return PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size);
}

/* ---- What a model holds ---------------------------------------------------------------------- */

FUNCTION(model_summary) {
    bagwise_model *model;
    if (!PyArg_ParseTuple(args, "O&", to_model, &model))
        return NULL;
    bagwise_summary summary = bagwise_model_summary(model);
    PyObject *labels = PyList_New((Py_ssize_t)summary.classes);
    for (size_t i = 0; labels && i < summary.classes; i++)
        set_or_clear(&labels, i, PyUnicode_FromString(bagwise_model_class(model, i).label));
    return Py_BuildValue("Nnd", labels, (Py_ssize_t)bagwise_model_bytes(model).size,
                         summary.expected_accuracy);
}

FUNCTION(model_find_class) {
    bagwise_model *model;
    bagwise_text label;
    size_t index;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&O&", to_model, &model, to_text, &label))
        return NULL;
    if (bagwise_model_find_class(model, label, &index, &error))
        return fail(&error);
    return PyLong_FromSsize_t(index == BAGWISE_NONE ? -1 : (Py_ssize_t)index);
}

FUNCTION(model_option) {
    bagwise_model *model;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&s", to_model, &model, &name))
        return NULL;
    return Py_BuildValue("z", bagwise_model_option(model, name));
}

FUNCTION(model_list) {
    bagwise_model *model;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&s", to_model, &model, &name))
        return NULL;
    bagwise_text lines = bagwise_model_list(model, name);
    return PyUnicode_FromStringAndSize(lines.data, (Py_ssize_t)lines.size);
}

FUNCTION(model_note) {
    bagwise_model *model;
    const char *key;
    if (!PyArg_ParseTuple(args, "O&s", to_model, &model, &key))
        return NULL;
    return Py_BuildValue("z", bagwise_model_note(model, key));
}

/* ---- Predicting and explaining --------------------------------------------------------------- */

FUNCTION(predict) {
    bagwise_model *model;
    PyObject *tuple, *result = NULL;
    Py_ssize_t start;
    unsigned threads;
    int with_logs;
    if (!PyArg_ParseTuple(args, "O&O!nIp", to_model, &model, &PyTuple_Type, &tuple, &start,
                          &threads, &with_logs))
        return NULL;

    size_t count = (size_t)PyTuple_Size(tuple);
    size_t columns = with_logs ? bagwise_model_summary(model).classes : 0;
    Py_ssize_t answer_bytes = (Py_ssize_t)(count * sizeof(bagwise_answer));
    Py_ssize_t log_bytes = (Py_ssize_t)(count * columns * sizeof(double));
    bagwise_text *texts = borrow_texts(tuple, count);
    PyObject *answers = texts ? PyByteArray_FromStringAndSize(NULL, answer_bytes) : NULL;
    PyObject *logs = answers ? PyByteArray_FromStringAndSize(NULL, log_bytes) : NULL;
    if (logs) {
        void *answer_data = PyByteArray_AsString(answers);
        void *log_data = with_logs ? PyByteArray_AsString(logs) : NULL;
        bagwise_status status;
        bagwise_error error;
        WITHOUT_GIL(
            status = bagwise_predict(model, texts, count, threads, answer_data, log_data, &error));
        result = status ? fail_in_batch(&error, start) : PyTuple_Pack(2, answers, logs);
    }
    Py_XDECREF(logs);
    Py_XDECREF(answers);
    PyMem_Free(texts);
    return result;
}

static void free_scorer_and_release_model(PyObject *capsule) {
    free_scorer(capsule);
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

FUNCTION(scorer_new) {
    bagwise_model *model;
    bagwise_scorer *scorer;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_model, &model))
        return NULL;
    if (bagwise_scorer_new(model, &scorer, &error))
        return fail(&error);
    PyObject *capsule = wrap_scorer(scorer);
    if (capsule) { /* The model must outlive the scorer. */
        PyCapsule_SetContext(capsule, Py_NewRef(PyTuple_GetItem(args, 0)));
        PyCapsule_SetDestructor(capsule, free_scorer_and_release_model);
    }
    return capsule;
}

FUNCTION(scorer_score) {
    bagwise_scorer *scorer;
    bagwise_text text;
    bagwise_answer answer;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&O&", to_scorer, &scorer, to_text, &text))
        return NULL;
    WITHOUT_GIL(status = bagwise_score(scorer, text, &answer, &error));
    return none_unless(status, &error);
}

FUNCTION(scorer_explain) {
    bagwise_scorer *scorer;
    Py_ssize_t class_index;
    bagwise_reasons found;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&n", to_scorer, &scorer, &class_index))
        return NULL;
    WITHOUT_GIL(status = bagwise_explain(scorer, (size_t)class_index, &found, &error));
    if (status)
        return fail(&error);

    PyObject *terms = PyList_New((Py_ssize_t)found.count);
    for (size_t i = 0; terms && i < found.count; i++) {
        const bagwise_reason *reason = &found.reasons[i];
        bagwise_text text = reason->term.text;
        set_or_clear(&terms, i,
                     Py_BuildValue("s#ddd", text.data, (Py_ssize_t)text.size, reason->term.count,
                                   reason->contribution, reason->likelihood));
    }
    bagwise_guess guess = bagwise_scorer_guess(scorer, (size_t)class_index);
    return Py_BuildValue("dddN", guess.probability, guess.score, found.base, terms);
}

/* ---- The module ------------------------------------------------------------------------------ */

static PyMethodDef functions[] = {
    {"options_new", options_new, METH_NOARGS, NULL},
    {"options_set", options_set, METH_VARARGS, NULL},
    {"options_set_list", options_set_list, METH_VARARGS, NULL},
    {"trainer_new", trainer_new, METH_VARARGS, NULL},
    {"trainer_resume", trainer_resume, METH_VARARGS, NULL},
    {"trainer_update", trainer_update, METH_VARARGS, NULL},
    {"trainer_merge", trainer_merge, METH_VARARGS, NULL},
    {"trainer_set_note", trainer_set_note, METH_VARARGS, NULL},
    {"trainer_finish", trainer_finish, METH_VARARGS, NULL},
    {"model_export", model_export, METH_VARARGS, NULL},
    {"model_load", model_load, METH_VARARGS, NULL},
    {"model_save", model_save, METH_VARARGS, NULL},
    {"model_from_bytes", model_from_bytes, METH_VARARGS, NULL},
    {"model_bytes", model_bytes, METH_VARARGS, NULL},
    {"model_summary", model_summary, METH_VARARGS, NULL},
    {"model_find_class", model_find_class, METH_VARARGS, NULL},
    {"model_option", model_option, METH_VARARGS, NULL},
    {"model_list", model_list, METH_VARARGS, NULL},
    {"model_note", model_note, METH_VARARGS, NULL},
    {"predict", predict, METH_VARARGS, NULL},
    {"scorer_new", scorer_new, METH_VARARGS, NULL},
    {"scorer_score", scorer_score, METH_VARARGS, NULL},
    {"scorer_explain", scorer_explain, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bagwise._core",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "VERSION", bagwise_version()) < 0 ||
                   PyModule_AddIntConstant(module, "MAX_CLASSES", BAGWISE_MAX_CLASSES) < 0))
        Py_CLEAR(module);
    return module;
}
