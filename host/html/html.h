/* The parts of the HTML page. Each prints nothing if the boot has nothing for it. */
#pragma once

#include "host/io/escape.h"
#include "host/read/files.h"

extern const char html_style[];

/* Every colour goes with one of these. */
extern const char *const mark_signs[MARK_COUNT];

/* A boot's place on the page. */
struct page_boot {
    const struct boot *boot;
    const char *name; /* its label, if it has one, and its file */
    unsigned number;  /* from 1 */
    bool in_full;     /* it has a section of its own */
};

/* page.c. The files have been read, and hold at least one boot. */
void html_page(FILE *file, const struct file_list *files);
void html_badge(FILE *file, enum exit_status status, const char *word);

/* A FAIL first, then a log that proves nothing, then ERROR and UNSUPPORTED; 0 for a PASS. */
unsigned html_badness(const struct boot *boot);

/* fleet.c, matrix.c and boot.c */
void html_fleet(FILE *file, const struct page_boot *boots, size_t count);
void html_matrix(FILE *file, const struct page_boot *boots, size_t count);
void html_boot(FILE *file, const struct page_boot *shown);

/* tables.c */
void html_distance(FILE *file, const struct logged_command *command);
void html_coverage(FILE *file, const struct logged_command *command);
void html_registers(FILE *file, const struct logged_command *command);

/* failures.c and checks.c. `page_number` is the boot's place on the page, which keeps its anchors apart from the
 * others'. */
void html_failures(FILE *file, const struct boot *boot, unsigned page_number);
void html_grid(FILE *file, const struct logged_command *command, unsigned page_number, unsigned command_number);

/* charts.c */
void html_census(FILE *file, const struct logged_command *command);
void html_measurements(FILE *file, const struct logged_command *command);

/* facts.c: a row for each key of `facts` that is one of `keys`, a list that ends in NULL. */
void html_fact_rows(FILE *file, const struct facts *facts, const char *const *keys);

/* facts.c: the lines under `key`, as they were printed. */
void html_fact_lines(FILE *file, const struct facts *facts, const char *key);

/* facts.c: the record among `facts`, in perf's lines. */
void html_record(FILE *file, const struct facts *facts);

/* facts.c: every line from `fact` up to `end`, in its order. */
void html_evidence(FILE *file, const struct fact *fact, const struct fact *end);
