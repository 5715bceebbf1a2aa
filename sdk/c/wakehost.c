#include "wakehost.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void start(void) {
  // An instance never exits, so nothing would flush a full buffer.
  setvbuf(stdout, NULL, _IOLBF, 0);
  // Else rand() gives the same numbers on every instance.
  srand(arc4random());
}

// The bindings do not free what has no length, so that must not be allocated.
static void *allocate(size_t size) {
  void *block = size ? malloc(size) : NULL;
  if (size && !block) abort();
  return block;
}

mini_app_string_t wh_borrow(const char *text) { return (mini_app_string_t){(uint8_t *)text, strlen(text)}; }

mini_app_string_t wh_format(const char *format, ...) {
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, arguments);
  if (length < 0) abort();
  size_t size = length ? (size_t)length + 1 : 0;
  char *text = allocate(size);
  vsnprintf(text, size, format, again);
  va_end(again);
  va_end(arguments);
  return (mini_app_string_t){(uint8_t *)text, length};
}

bool wh_equals(mini_app_string_t string, const char *text) {
  return string.len == strlen(text) && memcmp(string.ptr, text, string.len) == 0;
}

void *wh_copy(const void *items, size_t size) { return size ? memcpy(allocate(size), items, size) : NULL; }

exports_wakehost_host_backend_response_t wh_response(uint16_t status, const char *type, mini_app_string_t body) {
  mini_app_tuple2_string_string_t header = {wh_format("content-type"), wh_format("%s", type)};
  return (exports_wakehost_host_backend_response_t){
      .status = status, .headers = {wh_copy(&header, sizeof header), 1}, .body = {body.ptr, body.len}};
}

bool wh_fail(wakehost_host_problems_problem_t *problem, mini_app_string_t *err) {
  mini_app_string_t line = wh_format("%.*s: %.*s", WH_PRINT(problem->code), WH_PRINT(problem->detail));
  wakehost_host_log_write(WAKEHOST_HOST_LOG_LEVEL_ERROR, &line);
  mini_app_string_free(&line);
  wakehost_host_problems_problem_free(problem);
  *err = wh_format("the app failed, and its log says why");
  return false;
}
