use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use bespeak_ureq::{ChatModel, Client, Provider};
use serde_json::{Value, json};

use crate::models::{Host, Model};
use crate::{Api, KEY, Rule, anthropic, chat, gemini, responses};

pub(crate) enum Response {
    Json(u16, Value),
    Events(Vec<Value>),
}

/// A request that a stand-in got.
#[derive(Clone, Debug)]
pub struct Logged {
    pub target: String,
    pub headers: String,
    pub body: Value,
    pub refused_by: Option<&'static Rule>,
}

/// A server of one model, under whatever name it is asked for. It lives until the process ends.
#[derive(Clone)]
pub struct StandIn {
    pub model: Model,
    address: SocketAddr,
    log: Arc<Mutex<Vec<Logged>>>,
}

impl StandIn {
    pub fn start(model: Model) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stand_in = StandIn {
            model,
            address: listener.local_addr().unwrap(),
            log: Arc::default(),
        };
        let server = stand_in.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(socket));
            }
        });
        stand_in
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The host's preset, pointed here.
    pub fn provider(&self) -> Provider {
        let (preset, path) = match self.model.host {
            Host::OpenAi => (Provider::openai(), "/v1"),
            Host::Azure => (Provider::azure(), ""),
            Host::Mistral => (Provider::mistral(), "/v1"),
            Host::Groq => (Provider::groq(), "/openai/v1"),
            Host::DeepSeek => (Provider::deepseek(), "/v1"),
            Host::Anthropic => (Provider::anthropic(), "/v1"),
            Host::Gemini => (Provider::gemini(), "/v1beta"),
        };
        preset.with_base_url(self.url() + path).with_key(KEY)
    }

    /// A client that calls the model `name`.
    pub fn client(&self, name: &str) -> ChatModel {
        let client = Client::builder().no_proxy().retries(0).build().unwrap();
        client.model_of(self.provider(), name).unwrap()
    }

    pub fn requests(&self) -> Vec<Logged> {
        self.log.lock().unwrap().clone()
    }

    /// The words of each refusal so far.
    pub fn refusals(&self) -> Vec<&'static str> {
        let rules = self.requests().into_iter().filter_map(|it| it.refused_by);
        rules.map(|rule| rule.refusal).collect()
    }

    fn serve(&self, socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut stream = BufReader::new(socket);
        loop {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                if stream.read_line(&mut head)? == 0 {
                    return Ok(());
                }
            }
            let length = (head.lines()).find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            stream.read_exact(&mut body)?;

            let (status, body) = match self.answer(head, serde_json::from_slice(&body)?) {
                Response::Json(status, json) => (status, json.to_string()),
                Response::Events(events) => (200, events.iter().map(event).collect()),
            };
            let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}", body.len());
            (stream.get_mut()).write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        }
    }

    fn answer(&self, headers: String, body: Value) -> Response {
        let target = headers.split(' ').nth(1).unwrap().to_owned();
        let (model, api) = (&self.model, self.api_at(&target));
        let refused_by = api.and_then(|api| api.broken_rule(model, &body));
        let mut log = self.log.lock().unwrap();
        // It makes ids differ.
        let serial = log.len();
        let response = match (api, refused_by) {
            (None, _) => error(404, "Not found."),
            (_, Some(rule)) => error(400, rule.refusal),
            (Some(Api::Chat), _) => chat::answer(model, &body, serial),
            (Some(Api::Responses), _) => responses::answer(model, &body, serial),
            (Some(Api::Messages), _) => anthropic::answer(model, &body, serial),
            (Some(Api::Gemini), _) => gemini::answer(model, &body, target.ends_with("alt=sse")),
        };
        log.push(Logged {
            target,
            headers,
            body,
            refused_by,
        });
        response
    }

    fn api_at(&self, target: &str) -> Option<Api> {
        let path = target.split('?').next()?;
        let parts: Vec<_> = path.split('/').skip(1).collect();
        match (self.model.host, &*parts) {
            (Host::OpenAi | Host::Mistral | Host::DeepSeek, ["v1", "chat", "completions"])
            | (Host::Azure | Host::Groq, ["openai", "v1", "chat", "completions"])
            | (Host::Azure, ["openai", "deployments", _, "chat", "completions"]) => Some(Api::Chat),
            (Host::OpenAi, ["v1", "responses"])
            | (Host::Azure, ["openai", "v1", "responses"] | ["openai", "responses"]) => {
                Some(Api::Responses)
            }
            (Host::Anthropic, ["v1", "messages"]) => Some(Api::Messages),
            (Host::Gemini, ["v1beta", "models", _]) => Some(Api::Gemini),
            _ => None,
        }
    }
}

fn error(status: u16, message: &str) -> Response {
    let error = json!({ "type": "invalid_request_error", "message": message });
    Response::Json(status, json!({ "error": error }))
}

/// A string stands for itself, as `[DONE]` does.
fn event(data: &Value) -> String {
    match (data.as_str(), data["type"].as_str()) {
        (Some(marker), _) => format!("data: {marker}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
        _ => format!("data: {data}\n\n"),
    }
}
