/* The parts of the HTML page. Each prints nothing if the boot has nothing for it. */
#pragma once

#include "host/io/escape.h"
#include "host/log/boot.h"

extern const char html_style[];

/* checks.c. `page_number` is the boot's place on the page, which keeps its anchors apart from the others'. */
void html_failures(FILE *file, const struct boot *boot, unsigned page_number);
void html_grid(FILE *file, const struct step *step, unsigned page_number, unsigned step_number);

/* charts.c */
void html_census(FILE *file, const struct step *step);
void html_measurements(FILE *file, const struct step *step);

/* facts.c: a row for each key of `facts` that is one of `keys`, a list that ends in NULL. */
void html_fact_rows(FILE *file, const struct facts *facts, const char *const *keys);

/* facts.c: the lines under `key`, as they were printed. */
void html_fact_lines(FILE *file, const struct facts *facts, const char *key);

/* facts.c: the record among `facts`, in perf's lines. */
void html_record(FILE *file, const struct facts *facts);
