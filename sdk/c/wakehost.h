// What a mini app in C includes: the generated bindings, and helpers for their strings.
//
// An export frees its arguments, and returns only memory from malloc, which the bindings free.
// An import only borrows its arguments, and you free what it returns. The host ends no string in a NUL.

#ifndef WAKEHOST_H
#define WAKEHOST_H

#include "mini_app.h"

// For printf's "%.*s": printf("%.*s", WH_PRINT(request->path)). Takes strings and byte lists.
#define WH_PRINT(string) (int)(string).len, (const char *)(string).ptr

// A string that borrows text, to pass to an import. Never free it, nor return it from an export.
mini_app_string_t wh_borrow(const char *text);

// A new string, as printf writes it, to return from an export or to free. Unless empty, a NUL follows it.
__attribute__((format(printf, 1, 2))) mini_app_string_t wh_format(const char *format, ...);

// Whether a string is exactly this text.
bool wh_equals(mini_app_string_t string, const char *text);

// A copy of size bytes from malloc, for a list that an export returns.
void *wh_copy(const void *items, size_t size);

// A response with this content type. It takes over the body, which comes from malloc.
exports_wakehost_host_backend_response_t wh_response(uint16_t status, const char *type, mini_app_string_t body);

// Logs a problem and frees it, sets an export's err to say only that the app failed, and returns false.
bool wh_fail(wakehost_host_problems_problem_t *problem, mini_app_string_t *err);

#endif
