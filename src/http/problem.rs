//! Errors as responses: `application/problem+json` (RFC 9457), with the contract's `code`.

use axum::response::{IntoResponse, Response};
use http::header::{CONNECTION, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Code, Error};

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

/// Why a request was refused, or failed.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem {
    /// The HTTP status.
    status: u16,
    /// The name of the HTTP status.
    title: &'static str,
    code: Code,
    /// What happened, where, and what to do.
    detail: String,
    /// For `service_limit`: the apps that hold the slots.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    apps: Option<Vec<String>>,
    /// For `needs_confirmation`: the user's sessions that have the app open.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    sessions: Option<Vec<String>>,
    /// For `session_busy`: the active turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    turn: Option<String>,
}

/// The response for `error`, where its code alone does not decide the status.
pub(super) fn with_status(status: StatusCode, error: Error) -> Response {
    let Error { code, detail, subjects } = error;
    let title = status.canonical_reason().unwrap_or_default();
    let mut problem =
        Problem { status: status.as_u16(), title, code, detail, apps: None, sessions: None, turn: None };
    match code {
        Code::ServiceLimit => problem.apps = Some(subjects),
        Code::NeedsConfirmation => problem.sessions = Some(subjects),
        Code::SessionBusy => problem.turn = subjects.into_iter().next(),
        _ => {}
    }
    let mut response = (status, axum::Json(problem)).into_response();
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
    match status {
        StatusCode::UNAUTHORIZED => headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
        // The rest of the body is not read, so no request can follow it.
        StatusCode::PAYLOAD_TOO_LARGE | StatusCode::REQUEST_TIMEOUT => {
            headers.insert(CONNECTION, HeaderValue::from_static("close"))
        }
        _ => None,
    };
    response
}

pub(super) fn status(code: Code) -> StatusCode {
    use Code::*;
    match code {
        WrongContext | EmptyMessage | MessageTooLong | BadKey | TooManyTools | BadRequest | BadEvent
        | InvalidArguments => StatusCode::BAD_REQUEST,
        Unauthorized => StatusCode::UNAUTHORIZED,
        ForeignHost | NotGranted | Revoked => StatusCode::FORBIDDEN,
        UnknownTool | UnknownMonitor | NoSuchSession | NoSuchApp | NoSuchTab | NoSuchTurn | NoSuchRequest
        | NoSuchUser | NotFound => StatusCode::NOT_FOUND,
        MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        TargetUnavailable | NotWaiting | SessionConflict | SessionBusy | ServiceLimit | ServiceStopped
        | NeedsConfirmation | AppConflict | UserCancelled => StatusCode::CONFLICT,
        TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        BadManifest | BadPackage | BadComponent | LoadFailed => StatusCode::UNPROCESSABLE_ENTITY,
        QueueFull | RateLimited => StatusCode::TOO_MANY_REQUESTS,
        GuestError | Trap | CpuLimit | StateLocked | StateTooNew => StatusCode::INTERNAL_SERVER_ERROR,
        Busy | Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        HostFailed => StatusCode::BAD_GATEWAY,
        Timeout => StatusCode::GATEWAY_TIMEOUT,
        QuotaExceeded | StorageFailed => StatusCode::INSUFFICIENT_STORAGE,
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        with_status(status(self.code), self)
    }
}
