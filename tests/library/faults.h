/* Stands between the library and the system, and makes a chosen call go wrong. */
#ifndef TESTS_LIBRARY_FAULTS_H
#define TESTS_LIBRARY_FAULTS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum fault_kind { FAULT_MEMORY, FAULT_FILES } fault_kind;

typedef struct fault_plan {
    fault_kind kind;
    size_t at;            /* which call of that kind, from 1; 0 for none */
    bool lasting;         /* every later one fails too */
    int signal;           /* raise this instead of failing */
    bool stutters;        /* reads and writes are short, and every other one is interrupted */
    bool no_unnamed_file; /* as on a file system without O_TMPFILE */
} fault_plan;

typedef struct fault_report {
    bool struck;
    long leaked;         /* blocks and mappings */
    size_t largest;      /* block, in bytes */
    const char *journal; /* of changes to the disk: w(rite), s(ync), l(ink) and r(ename) */
} fault_report;

void faults_begin(fault_plan wanted);
fault_report faults_end(void);

#endif
