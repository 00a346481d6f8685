/* The pieces that a program's body is made of. Private to the generator. */
#pragma once

#include "lib/program/generate/encode.h"

/* The most that a piece adds, with those inside it. */
#define PIECE_INSNS_MAX  24U
#define PIECE_PIECES_MAX 5U

enum form_id draw_form(struct builder *builder);

/* A place that suits the form: aligned, or across a line or a page, in a window of a type that it may use. */
struct place draw_place(struct builder *builder, enum form_id form);

/* A piece around the form, which is no branch. It has at most four instructions and 20 bytes. */
void emit_straight_piece(struct builder *builder, enum form_id form);

/* A piece around a branch, with straight pieces inside it. Without it, those run one after another. */
void emit_branch_piece(struct builder *builder, enum form_id form);
