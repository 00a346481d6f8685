/* Runs in the Linux guest: streaming and plain stores by turns, to two buffers at fixed addresses. */
#include <emmintrin.h>
#include <stdio.h>
#include <stdlib.h>

#define WORDS 4096

/* The judge takes their addresses from the symbol table, and so knows which kind of store a sample is. */
int streamed[WORDS];
volatile int plain[WORDS];

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: stores ROUNDS\n", stderr);
        return EXIT_FAILURE;
    }
    for (long rounds = strtol(argv[1], NULL, 0); rounds > 0; rounds--) {
        for (int i = 0; i < WORDS; i++) {
            _mm_stream_si32(&streamed[i], i);
            plain[i] = i;
        }
    }
    return EXIT_SUCCESS;
}
