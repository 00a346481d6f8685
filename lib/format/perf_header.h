/* The parts of a perf.data file that describe the recording: the events before the data, the features after it. */
#pragma once

#include "lib/format/perf_writer.h"

#define PERF_SAMPLE_TYPE                                                                                               \
    (SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_CPU | SAMPLE_PERIOD |             \
     SAMPLE_RAW | SAMPLE_WEIGHT_STRUCT | SAMPLE_DATA_SRC | SAMPLE_PHYS_ADDR)

/* What ties a sample to its event. perf takes 0 for "none". */
static inline uint64_t perf_event_id(enum ibs_unit unit)
{
    return (uint64_t)unit + 1;
}

/* Each also fills in its part of writer->header. */
void perf_put_events(struct perf_writer *writer);
void perf_put_features(struct perf_writer *writer);
