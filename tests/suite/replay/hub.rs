//! A model's name, against a hub on this machine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use super::*;

/// Serves the sample model as `me/tiny` to the token `secret`. Returns its address and the requests.
fn serve() -> (String, Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let (method, path) = head[0].trim_end_matches(" HTTP/1.1").split_once(' ').unwrap();
            let file = path
                .strip_prefix("/me/tiny/resolve/main/")
                .and_then(|it| std::fs::read(format!("samples/chat/model/{it}")).ok());
            let is_allowed = head.iter().any(|line| line.ends_with("Bearer secret"));
            let (status, body) =
                if is_allowed { file.map_or((404, Vec::new()), |it| (200, it)) } else { (401, Vec::new()) };
            let commit = if is_allowed { "x-repo-commit: abc123\r\n" } else { "" };
            sender.send(head[0].clone()).unwrap();
            write!(
                stream,
                "HTTP/1.1 {status} X\r\n{commit}content-length: {}\r\nconnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(if method == "GET" { &body } else { &[] }).unwrap();
        }
    });
    (address, requests)
}

#[test]
fn a_name_is_fetched_once_into_the_standard_cache() {
    let ((address, requests), folder) = (serve(), with(&[chat(&["a", "b"])]));
    let run = |name: &str, variables: &[(&str, &str)]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mlvet"));
        command.env_clear().env("HF_HOME", "home").env("HF_ENDPOINT", &address).envs(variables.iter().copied());
        command
            .args(["replay-transform", "d.jsonl", "--format", "json", "--tokenizer", name])
            .current_dir(folder.path(""));
        (Verdict::of(&command.output().unwrap()), requests.try_iter().count())
    };
    let (token, offline) = ([("HF_TOKEN", "secret")], [("HF_HUB_OFFLINE", "1")]);
    run("me/tiny", &[]).0.says("replay/bad-tokenizer", "401");
    run("me/other", &token).0.says("replay/bad-tokenizer", "no such model");
    assert!(matches!(run("me/tiny", &offline), (verdict, 0) if verdict.has("replay/bad-tokenizer")));
    assert!(matches!(run("../me/tiny", &token), (verdict, 0) if verdict.has("replay/bad-tokenizer")));

    let runs = [run("me/tiny", &token), run("me/tiny", &token), run("me/tiny", &offline), run("me/tiny", &[])];
    assert_eq!(runs.map(|(verdict, requests)| (verdict.ok(), requests)), [(true, 6), (true, 1), (true, 0), (true, 1)]);
    assert_eq!(folder.read("home/hub/models--me--tiny/refs/main"), "abc123");
    assert_eq!(
        folder.read("home/hub/models--me--tiny/snapshots/abc123/tokenizer.json"),
        folder.read("model/tokenizer.json")
    );
}

#[test]
fn the_cache_is_found_behind_a_tilde_or_a_variable() {
    let tokenizer = include_str!("../../../samples/chat/model/tokenizer.json");
    let folder = Folder::new()
        .file("me/hf/hub/models--a--b/snapshots/main/tokenizer.json", tokenizer)
        .file("d.txt", "a longer text");
    for home in ["~/hf", "$HOME/hf", "${HOME}/hf"] {
        let mut command = mlvet(folder.path(""), "replay-transform d.txt --tokenizer a/b");
        command.env_clear().env("HOME", folder.path("me")).env("HF_HOME", home).env("HF_HUB_OFFLINE", "1");
        assert!(stdout(&command.output().unwrap()).contains("1 file passed"), "{home}");
    }
}
