/* The input's mix of classes, and shares. */
#include "core.h"

FUNCTION(mix_new) {
    bagwise_model *model;
    bagwise_mix *mix;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_model, &model))
        return NULL;
    return bagwise_mix_new(model, NULL, &mix, &error) ? fail(&error) : wrap_mix(mix, args);
}

FUNCTION(mix_add) {
    bagwise_mix *mix;
    batch given;
    unsigned threads;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&O&I", to_mix, &mix, to_batch, &given, &threads))
        return NULL;
    WITHOUT_GIL(status = bagwise_mix_add(mix, given.texts, given.count, threads, &error));
    release_batch(&given);
    return status ? fail_in_batch(&error, given.start) : Py_NewRef(Py_None);
}

FUNCTION(mix_shift) {
    bagwise_mix *mix;
    bagwise_shift shift;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_mix, &mix))
        return NULL;
    WITHOUT_GIL(status = bagwise_mix_shift(mix, &shift, &error));
    return status ? fail(&error)
                  : Py_BuildValue("Nddd", PyBool_FromLong(shift.differs), shift.distance,
                                  shift.strangers, shift.unfamiliar);
}

FUNCTION(rule) {
    bagwise_model *model;
    bagwise_policy policy;
    bagwise_rule made;
    bagwise_status status;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&O&", to_model, &model, to_policy, &policy))
        return NULL;
    WITHOUT_GIL(status = bagwise_model_rule(model, &policy, &made, &error));
    return status ? fail(&error)
                  : Py_BuildValue("NKd", PyBool_FromLong(made.stricter),
                                  (unsigned long long)made.labels_needed, made.answered);
}

FUNCTION(shares_new) {
    bagwise_model *model;
    bagwise_shares *shares;
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&", to_model, &model))
        return NULL;
    return bagwise_shares_new(model, &shares, &error) ? fail(&error) : wrap_shares(shares, args);
}

static bool borrow_row(PyObject *details, bagwise_row *row) {
    Py_ssize_t size;
    int checked;
    if (!details ||
        !PyArg_ParseTuple(details, "z#dp", &row->group.data, &size, &row->weight, &checked))
        return false;
    row->group.size = (size_t)size;
    row->checked = checked;
    return true;
}

FUNCTION(shares_add) {
    bagwise_shares *shares;
    batch given;
    PyObject *details;
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O&O&O!I", to_shares, &shares, to_batch, &given, &PyTuple_Type,
                          &details, &threads))
        return NULL;
    bagwise_row *rows = PyMem_Calloc(given.count, sizeof *rows);
    bool borrowed = rows || PyErr_NoMemory();
    for (size_t i = 0; rows && borrowed && i < given.count; i++) {
        rows[i].document = given.documents[i];
        borrowed = borrow_row(PyTuple_GetItem(details, (Py_ssize_t)i), &rows[i]);
    }
    bagwise_status status = BAGWISE_OK;
    bagwise_error error;
    if (borrowed)
        WITHOUT_GIL(status = bagwise_shares_add(shares, rows, given.count, threads, &error));
    PyMem_Free(rows);
    release_batch(&given);
    return !borrowed ? NULL : status ? fail_in_batch(&error, given.start) : Py_NewRef(Py_None);
}

/* This keeps the GIL, since threads may share the results. */
FUNCTION(shares_estimate) {
    bagwise_shares *shares;
    int as_page;
    const bagwise_share *list;
    size_t count;
    bagwise_buffer out = {0};
    bagwise_error error;
    if (!PyArg_ParseTuple(args, "O&p", to_shares, &shares, &as_page))
        return NULL;
    bagwise_status status = bagwise_shares_estimate(shares, &list, &count, &error);
    if (!status && as_page)
        status = bagwise_shares_report(list, count, NULL, &out, &error);
    for (size_t i = 0; !status && !as_page && i < count; i++)
        status = bagwise_share_json(&list[i], &out, &error);
    return text_unless(status, &out, &error);
}

PyMethodDef estimate_functions[] = {
    ENTRY(mix_new),    ENTRY(mix_add),    ENTRY(mix_shift),       ENTRY(rule),
    ENTRY(shares_new), ENTRY(shares_add), ENTRY(shares_estimate), {0},
};
