// The C guest of the shared suite.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wakehost.h"

typedef mini_app_string_t string_t;
typedef exports_wakehost_host_backend_caller_t caller_t;
typedef exports_wakehost_host_backend_request_t request_t;
typedef exports_wakehost_host_backend_response_t response_t;
typedef exports_wakehost_host_backend_tool_t tool_t;

#define BORROWED(text) ((string_t[]){wh_borrow(text)})

static wakehost_host_problems_problem_t problem;

static void must(bool ok) {
  if (ok) return;
  fprintf(stderr, "%.*s\n", WH_PRINT(problem.detail));
  abort();
}

__attribute__((noinline)) static void explode(void) {
  fputs("the secret is 42\n", stderr);
  abort();
}

static void set(string_t key, string_t value) {
  must(wakehost_host_store_set(&key, &(mini_app_list_u8_t){value.ptr, value.len}, &problem));
}

static bool get(string_t key, string_t *value) {
  mini_app_option_list_u8_t found;
  must(wakehost_host_store_get(&key, &found, &problem));
  if (found.is_some) *value = (string_t){found.val.ptr, found.val.len};
  return found.is_some;
}

static string_t scan(string_t prefix) {
  string_t all = {0};
  wakehost_host_store_list_entry_t page;
  must(wakehost_host_store_scan(&prefix, NULL, 100, &page, &problem));
  for (size_t i = 0; i < page.len; i++) {
    string_t more = wh_format("%.*s%.*s=%.*s;", WH_PRINT(all), WH_PRINT(page.ptr[i].key), WH_PRINT(page.ptr[i].value));
    mini_app_string_free(&all);
    all = more;
  }
  wakehost_host_store_list_entry_free(&page);
  return all;
}

// The string member of a JSON object without escapes.
static string_t member(string_t json, const char *name) {
  string_t text = wh_format("%.*s", WH_PRINT(json)), key = wh_format("\"%s\"", name);
  char *start = strchr(strstr((char *)text.ptr, (char *)key.ptr) + key.len, '"') + 1;
  string_t value = wh_format("%.*s", (int)strcspn(start, "\""), start);
  mini_app_string_free(&text);
  mini_app_string_free(&key);
  return value;
}

static string_t session_of(caller_t *caller) {
  return caller->session_id.is_some ? caller->session_id.val : wh_borrow("");
}

static void publish(caller_t *caller) {
  wakehost_host_events_audience_t to = {WAKEHOST_HOST_EVENTS_AUDIENCE_SESSION, {.session = session_of(caller)}};
  must(wakehost_host_events_publish(&to, BORROWED("said"), BORROWED("{\"said\":true}"), &problem));
}

static string_t wake(caller_t *caller, string_t message, string_t key) {
  wakehost_host_wake_wake_request_t request = {
      caller->user_id, {caller->session_id.is_some, caller->session_id.val}, message, {BORROWED("answer"), 1},
      {key.len > 0, key}};
  wakehost_host_wake_outcome_t outcome;
  wakehost_host_wake_wake(&request, &outcome);
  string_t answer;
  switch (outcome.tag) {
    case WAKEHOST_HOST_WAKE_OUTCOME_DELIVERED:
      answer = wh_format("%s", outcome.val.delivered.joined ? "joined" : "delivered");
      break;
    case WAKEHOST_HOST_WAKE_OUTCOME_REFUSED:
      answer = wh_format("refused %.*s", WH_PRINT(outcome.val.refused.code));
      break;
    case WAKEHOST_HOST_WAKE_OUTCOME_FAILED:
      answer = wh_format("failed %.*s", WH_PRINT(outcome.val.failed.code));
      break;
    default:
      answer = wh_format("missed");
  }
  wakehost_host_wake_outcome_free(&outcome);
  return answer;
}

static string_t armed(void) {
  wakehost_host_monitors_list_target_t targets;
  must(wakehost_host_monitors_armed(BORROWED("inbox"), &targets, &problem));
  string_t count = wh_format("%zu", targets.len);
  wakehost_host_monitors_list_target_free(&targets);
  return count;
}

static string_t setting(void) {
  string_t value;
  return wakehost_host_settings_get(BORROWED("greeting"), &value) ? value : wh_format("unset");
}

static string_t chats(caller_t *caller) {
  wakehost_host_transcripts_list_chat_t list;
  if (wakehost_host_transcripts_chats(&caller->user_id, &list, &problem)) {
    wakehost_host_transcripts_list_chat_free(&list);
    return wh_format("ok");
  }
  string_t code = wh_format("%.*s", WH_PRINT(problem.code));
  wakehost_host_problems_problem_free(&problem);
  return code;
}

static FILE *open_file(string_t name, const char *mode) {
  char path[256];
  snprintf(path, sizeof path, "/data/%.*s", WH_PRINT(name));
  return fopen(path, mode);
}

static bool is(request_t *request, const char *method, const char *path) {
  return wh_equals(request->method, method) && wh_equals(request->path, path);
}

static uint16_t serve(caller_t *caller, request_t *request, string_t *answer) {
  string_t query = request->query, body = {request->body.ptr, request->body.len};
  wakehost_host_monitors_target_t inbox = {caller->user_id, session_of(caller), wh_borrow("inbox")};
  if (is(request, "POST", "/echo")) {
    string_t probe = wh_borrow("");
    for (size_t i = 0; i < request->headers.len; i++) {
      if (wh_equals(request->headers.ptr[i].f0, "x-probe")) probe = request->headers.ptr[i].f1;
    }
    *answer = wh_format("%.*s|%.*s|%.*s", WH_PRINT(query), WH_PRINT(probe), WH_PRINT(body));
    return 201;
  } else if (is(request, "GET", "/caller")) {
    *answer = wh_format("%.*s|%.*s|%.*s", WH_PRINT(caller->user_id), WH_PRINT(inbox.session_id),
                        WH_PRINT(caller->scope));
  } else if (is(request, "PUT", "/value")) {
    set(query, body);
  } else if (is(request, "GET", "/value")) {
    if (!get(query, answer)) return 404;
  } else if (is(request, "DELETE", "/value")) {
    must(wakehost_host_store_delete(&query, &problem));
  } else if (is(request, "GET", "/values")) {
    *answer = scan(query);
  } else if (is(request, "PUT", "/file")) {
    FILE *file = open_file(query, "w");
    if (!file || fwrite(body.ptr, 1, body.len, file) != body.len || fclose(file)) abort();
  } else if (is(request, "GET", "/file")) {
    FILE *file = open_file(query, "r");
    if (!file) return 404;
    char content[1024];
    size_t length = fread(content, 1, sizeof content, file);
    fclose(file);
    *answer = (string_t){wh_copy(content, length), length};
  } else if (is(request, "POST", "/publish")) {
    publish(caller);
  } else if (is(request, "POST", "/wake")) {
    *answer = wake(caller, body, query);
  } else if (is(request, "POST", "/arm")) {
    must(wakehost_host_monitors_arm(&inbox, &problem));
    *answer = armed();
  } else if (is(request, "POST", "/disarm")) {
    must(wakehost_host_monitors_disarm(&inbox, &problem));
    *answer = armed();
  } else if (is(request, "GET", "/setting")) {
    *answer = setting();
  } else if (is(request, "GET", "/chats")) {
    *answer = chats(caller);
  } else if (is(request, "POST", "/log")) {
    string_t line = wh_format("logged %.*s", WH_PRINT(body));
    wakehost_host_log_write(WAKEHOST_HOST_LOG_LEVEL_INFO, &line);
    mini_app_string_free(&line);
    printf("printed %.*s\n", WH_PRINT(body));
  } else if (is(request, "GET", "/random")) {
    *answer = wh_format("%d", rand());
  } else if (is(request, "POST", "/fault")) {
    set(wh_borrow("fault"), wh_borrow("x"));
    explode();
  } else if (is(request, "POST", "/soak")) {
    set(wh_borrow("soak"), body);
    publish(caller);
    string_t unused[] = {scan(wh_borrow("soak")), setting(), armed(), chats(caller),
                         wake(caller, wh_borrow(""), wh_borrow(""))};
    for (size_t i = 0; i < sizeof unused / sizeof *unused; i++) mini_app_string_free(&unused[i]);
    get(wh_borrow("soak"), answer);
  } else {
    return 404;
  }
  return 200;
}

bool exports_wakehost_host_backend_route(caller_t *caller, request_t *request, response_t *response,
                                         string_t *err) {
  string_t answer = {0};
  uint16_t status = serve(caller, request, &answer);
  *response = wh_response(status, "text/plain; charset=utf-8", answer);
  exports_wakehost_host_backend_caller_free(caller);
  exports_wakehost_host_backend_request_free(request);
  return true;
}

static tool_t tool(const char *name, const char *members) {
  return (tool_t){wh_format("%s", name), wh_format("The tool %s.", name),
                  wh_format("{\"type\":\"object\"%s}", members)};
}

bool exports_wakehost_host_backend_load(string_t *scope, exports_wakehost_host_backend_list_tool_t *ret,
                                        string_t *err) {
  tool_t tools[4] = {
      tool("answer", ",\"required\":[\"text\"],"
                     "\"properties\":{\"text\":{\"type\":\"string\"},\"secret\":{\"type\":\"string\"}}"),
      tool("refuse", ""), tool("fault", "")};
  string_t secret = wh_format("secret");
  tools[0].sealed = (exports_wakehost_host_backend_strings_t){wh_copy(&secret, sizeof secret), 1};
  size_t count = 3;
  if (wh_equals(*scope, "project")) tools[count++] = tool("scoped", "");
  *ret = (exports_wakehost_host_backend_list_tool_t){wh_copy(tools, count * sizeof *tools), count};
  mini_app_string_free(scope);
  return true;
}

bool exports_wakehost_host_backend_call_tool(caller_t *caller, string_t *name, string_t *input,
                                             exports_wakehost_host_backend_tool_result_t *result,
                                             string_t *err) {
  *result = (exports_wakehost_host_backend_tool_result_t){0};
  if (wh_equals(*name, "answer")) {
    string_t text = member(*input, "text");
    set(wh_borrow("answer"), text);
    result->text = wh_format("Heard %.*s.", WH_PRINT(text));
    result->structured.is_some = result->terminate = true;
    result->structured.val = wh_format("{\"text\":\"%.*s\"}", WH_PRINT(text));
    mini_app_string_free(&text);
  } else if (wh_equals(*name, "refuse")) {
    result->text = wh_format("It is not your turn.");
    result->is_error = true;
  } else if (wh_equals(*name, "fault")) {
    explode();
  } else {
    result->text = wh_format("%.*s", WH_PRINT(caller->scope));
  }
  exports_wakehost_host_backend_caller_free(caller);
  mini_app_string_free(name);
  mini_app_string_free(input);
  return true;
}

bool exports_wakehost_host_backend_poll_monitor(string_t *name, exports_wakehost_host_backend_strings_t *lines,
                                                string_t *err) {
  string_t line;
  *lines = (exports_wakehost_host_backend_strings_t){0};
  if (get(*name, &line)) {
    must(wakehost_host_store_delete(name, &problem));
    *lines = (exports_wakehost_host_backend_strings_t){wh_copy(&line, sizeof line), 1};
  }
  mini_app_string_free(name);
  return true;
}

bool exports_wakehost_host_backend_notify(exports_wakehost_host_backend_notice_t *notice, string_t *err) {
  if (wh_equals(notice->kind, "wake.ended")) {
    string_t ending = member(notice->data, "ending");
    set(wh_borrow("ending"), ending);
    mini_app_string_free(&ending);
    wakehost_host_events_audience_t everyone = {WAKEHOST_HOST_EVENTS_AUDIENCE_EVERYONE};
    must(wakehost_host_events_publish(&everyone, BORROWED("ended"), BORROWED("null"), &problem));
  }
  exports_wakehost_host_backend_notice_free(notice);
  return true;
}
