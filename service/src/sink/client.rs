//! Requests to a server's API.

use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, StatusCode, header, request};
use ureq::{Agent, AsSendBody};

use crate::model::Problem;
use crate::{Error, Rejection, Result, http};

pub(super) struct Client {
    agent: Agent,
    url: String,
    token: Option<String>,
}

impl Client {
    pub(super) fn new(url: &str, token: Option<&str>) -> Result<Client> {
        http::check_url(url)?;
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        Ok(Client {
            agent: http::agent(),
            url: url.to_owned(),
            token: token.map(str::to_owned),
        })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.call(Request::get(self.address(path, query)?), (), json)
    }

    pub(super) fn get_text(&self, path: &str, query: &impl Serialize) -> Result<String> {
        let text = |body: &[u8]| String::from_utf8(body.to_vec()).ok();
        self.call(Request::get(self.address(path, query)?), (), text)
    }

    pub(super) fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(Method::POST, path, body)
    }

    pub(super) fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/api/v1/{path}", self.url));
        let request = request.header(header::CONTENT_TYPE, "application/json");
        self.call(request, serde_json::to_vec(body)?, json)
    }

    fn address(&self, path: &str, query: &impl Serialize) -> Result<String> {
        let query = serde_urlencoded::to_string(query).map_err(std::io::Error::other)?;
        Ok(format!("{}/api/v1/{path}?{query}", self.url))
    }

    /// Whatever may succeed if it is tried again later is [`Error::Unreachable`].
    fn call<T>(
        &self,
        mut request: request::Builder,
        body: impl AsSendBody,
        read: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T> {
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let request = request.body(body).map_err(Rejection::Unsendable)?;
        let unreachable = |cause: String| Error::Unreachable {
            url: self.url.clone(),
            cause,
        };
        let (status, body) = self
            .agent
            .run(request)
            .and_then(|response| {
                Ok((
                    response.status(),
                    response.into_body().into_with_config().read_to_vec()?,
                ))
            })
            .map_err(|error| unreachable(error.to_string()))?;

        let message = match serde_json::from_slice::<Problem>(&body) {
            Ok(problem) => problem.error,
            Err(_)
                if status.is_success()
                    && let Some(answer) = read(&body) =>
            {
                return Ok(answer);
            }
            Err(_) => format!("{} did not answer as a mirfuzz server does", self.url),
        };
        let passing = [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS];
        if status.is_server_error() || passing.contains(&status) {
            return Err(unreachable(format!("{status}: {message}")));
        }
        Err(Error::Refused {
            status: status.as_u16(),
            message,
        })
    }
}

fn json<T: DeserializeOwned>(body: &[u8]) -> Option<T> {
    serde_json::from_slice(body).ok()
}
