// A counter that the person and the agent raise in turns.
//
// An export frees its arguments, and returns only memory from malloc. wakehost.h has the rules.

#include <stdio.h>
#include <stdlib.h>

#include "wakehost.h"

typedef mini_app_string_t string_t;
typedef wakehost_host_problems_problem_t problem_t;

static bool read_count(long long *count, problem_t *problem) {
  string_t key = wh_borrow("count");
  mini_app_option_list_u8_t value;
  if (!wakehost_host_store_get(&key, &value, problem)) return false;
  char digits[24] = "0";
  if (value.is_some) snprintf(digits, sizeof digits, "%.*s", WH_PRINT(value.val));
  mini_app_option_list_u8_free(&value);
  *count = atoll(digits);
  return true;
}

static bool raise_count(long long amount, long long *count, problem_t *problem) {
  if (!read_count(count, problem)) return false;
  *count += amount;
  string_t key = wh_borrow("count"), digits = wh_format("%lld", *count);
  string_t data = wh_format("{\"count\":%lld}", *count);
  wakehost_host_events_audience_t everyone = {.tag = WAKEHOST_HOST_EVENTS_AUDIENCE_EVERYONE};
  bool ok = wakehost_host_store_set(&key, &(mini_app_list_u8_t){digits.ptr, digits.len}, problem) &&
            wakehost_host_events_publish(&everyone, &key, &data, problem);
  mini_app_string_free(&digits);
  mini_app_string_free(&data);
  return ok;
}

static const char *wake_agent(exports_wakehost_host_backend_caller_t *caller, long long count) {
  string_t tool = wh_borrow("add");
  wakehost_host_wake_wake_request_t request = {
      .user_id = caller->user_id,
      .session_id = {caller->session_id.is_some, caller->session_id.val},
      .message = wh_format("The person raised the count to %lld. Add to it.", count),
      .tools = {&tool, 1},
  };
  wakehost_host_wake_outcome_t outcome;
  wakehost_host_wake_wake(&request, &outcome);
  const char *name = (const char *[]){"delivered", "missed", "refused", "failed"}[outcome.tag];
  wakehost_host_wake_outcome_free(&outcome);
  mini_app_string_free(&request.message);
  return name;
}

bool exports_wakehost_host_backend_load(string_t *scope, exports_wakehost_host_backend_list_tool_t *tools,
                                        string_t *err) {
  exports_wakehost_host_backend_tool_t add = {
      .name = wh_format("add"),
      .description = wh_format("Adds to the count."),
      .input_schema = wh_format(
          "{\"type\":\"object\",\"required\":[\"amount\"],\"additionalProperties\":false,\"properties\":"
          "{\"amount\":{\"type\":\"integer\",\"minimum\":-1000000000,\"maximum\":1000000000}}}"),
  };
  *tools = (exports_wakehost_host_backend_list_tool_t){wh_copy(&add, sizeof add), 1};
  mini_app_string_free(scope);
  return true;
}

bool exports_wakehost_host_backend_route(exports_wakehost_host_backend_caller_t *caller,
                                         exports_wakehost_host_backend_request_t *request,
                                         exports_wakehost_host_backend_response_t *response, string_t *err) {
  bool ok = true, is_count = wh_equals(request->path, "/count");
  long long count;
  problem_t problem;
  *response = (exports_wakehost_host_backend_response_t){.status = 404};
  if (is_count && wh_equals(request->method, "GET")) {
    ok = read_count(&count, &problem);
    if (ok) *response = wh_response(200, "application/json", wh_format("{\"count\":%lld}", count));
  } else if (is_count && wh_equals(request->method, "POST")) {
    ok = raise_count(1, &count, &problem);
    if (ok) {
      string_t body = wh_format("{\"count\":%lld,\"wake\":\"%s\"}", count, wake_agent(caller, count));
      *response = wh_response(200, "application/json", body);
    }
  }
  exports_wakehost_host_backend_caller_free(caller);
  exports_wakehost_host_backend_request_free(request);
  return ok || wh_fail(&problem, err);
}

bool exports_wakehost_host_backend_call_tool(exports_wakehost_host_backend_caller_t *caller, string_t *name,
                                             string_t *input,
                                             exports_wakehost_host_backend_tool_result_t *result,
                                             string_t *err) {
  // The host has checked the input against the schema, which allows this one member. For more, add a JSON library.
  string_t json = wh_format("%.*s", WH_PRINT(*input));
  double amount = 0;
  sscanf((char *)json.ptr, "%*[^:]:%lf", &amount);
  mini_app_string_free(&json);
  exports_wakehost_host_backend_caller_free(caller);
  mini_app_string_free(name);
  mini_app_string_free(input);

  long long count;
  problem_t problem;
  if (!raise_count(amount, &count, &problem)) return wh_fail(&problem, err);
  *result = (exports_wakehost_host_backend_tool_result_t){.text = wh_format("The count is %lld.", count),
                                                          .terminate = true};
  return true;
}

bool exports_wakehost_host_backend_poll_monitor(string_t *name, exports_wakehost_host_backend_strings_t *lines,
                                                string_t *err) {
  *lines = (exports_wakehost_host_backend_strings_t){0};
  mini_app_string_free(name);
  return true;
}

bool exports_wakehost_host_backend_notify(exports_wakehost_host_backend_notice_t *notice, string_t *err) {
  exports_wakehost_host_backend_notice_free(notice);
  return true;
}
