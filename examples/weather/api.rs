//! An API with made-up weather: `GET /forecast?city=Oslo&days=2` gives a JSON array of days.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::{Value, json};

const STATIONS: [(&str, [(i8, &str); 3]); 3] = [
    ("Oslo", [(13, "rain"), (11, "cloudy"), (9, "clear")]),
    ("Lisbon", [(24, "clear"), (26, "clear"), (21, "windy")]),
    ("Nairobi", [(22, "cloudy"), (19, "rain"), (23, "clear")]),
];

/// Serves until the program ends, at the URL that it returns.
pub(crate) fn start() -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for client in listener.incoming() {
            if let Err(error) = client.and_then(serve) {
                eprintln!("the weather API: {error}");
            }
        }
    });
    Ok(url)
}

fn serve(mut client: TcpStream) -> io::Result<()> {
    let lines = BufReader::new(&client).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let (status, body) = match head.first().and_then(|request| forecast(request)) {
        Some(days) => ("200 OK", days),
        None => ("404 Not Found", Value::Null),
    };
    write!(
        client,
        "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}"
    )
}

fn forecast(request: &str) -> Option<Value> {
    let query = request.strip_prefix("GET /forecast?")?;
    let value = |name| query.split(['&', ' ']).find_map(|it| it.strip_prefix(name));
    let (city, count) = (value("city=")?, value("days=")?.parse().ok()?);
    let (_, days) = STATIONS.iter().find(|it| it.0.eq_ignore_ascii_case(city))?;
    let day = |(celsius, sky): &(i8, &str)| json!({ "celsius": celsius, "sky": sky });
    Some(days.iter().take(count).map(day).collect())
}
