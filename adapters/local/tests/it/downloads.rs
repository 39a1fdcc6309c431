use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use bespeak::{ErrorKind, Result};
use bespeak_local::{Hub, LocalModel};
use tempfile::TempDir;

use crate::mock_hub::{COMMIT, MockHub};
use crate::tiny::Tiny;

struct Setup {
    server: MockHub,
    cache: TempDir,
    weights: Vec<u8>,
}

impl Setup {
    fn new() -> Self {
        let folder = Tiny::random(1).folder();
        Self {
            weights: fs::read(folder.path().join("model.safetensors")).unwrap(),
            server: MockHub::serve(folder),
            cache: TempDir::new().unwrap(),
        }
    }

    fn hub(&self) -> Hub {
        Hub::new(&self.server.endpoint, self.cache.path())
    }

    fn load(&self) -> Result<LocalModel> {
        LocalModel::load(self.hub().model("acme/tiny"))
    }

    fn saved_weights(&self) -> Option<Vec<u8>> {
        fs::read(self.cache.path().join(weights_path())).ok()
    }
}

fn weights_path() -> PathBuf {
    format!("models--acme--tiny/snapshots/{COMMIT}/model.safetensors").into()
}

#[test]
fn a_cached_model_loads_without_a_request() {
    let setup = Setup::new();
    setup.load().unwrap();
    assert_eq!(setup.saved_weights().as_ref(), Some(&setup.weights));

    setup.server.with(|state| state.requests.clear());
    setup.load().unwrap();
    LocalModel::load(setup.hub().model(&format!("acme/tiny@{COMMIT}"))).unwrap();
    assert_eq!(setup.server.with(|state| state.requests.len()), 0);
}

#[test]
fn a_file_is_marked_as_missing_only_when_the_hub_itself_says_so() {
    let setup = Setup::new();
    let mark = format!("models--acme--tiny/.no_exist/{COMMIT}/chat_template.jinja");
    for is_bare in [true, false] {
        setup.server.with(|state| state.bare_not_found = is_bare);
        setup.load().unwrap();
        assert_eq!(setup.cache.path().join(&mark).exists(), !is_bare);
    }
}

#[test]
fn progress_rises_from_nothing_to_the_size_of_the_file() {
    let setup = Setup::new();
    let steps = Arc::new(Mutex::new(Vec::new()));
    let seen = steps.clone();
    let hub = setup.hub().on_progress(move |progress| {
        if (progress.model(), progress.file()) == ("acme/tiny", "model.safetensors") {
            seen.lock()
                .unwrap()
                .push((progress.done(), progress.total()));
        }
    });
    LocalModel::load(hub.model("acme/tiny")).unwrap();

    let (steps, size) = (steps.lock().unwrap(), setup.weights.len() as u64);
    assert!(steps.is_sorted());
    assert_eq!(steps.first(), Some(&(0, Some(size))));
    assert_eq!(steps.last(), Some(&(size, Some(size))));
}

#[test]
fn a_broken_download_is_never_used_and_is_continued_later() {
    for ignore_ranges in [false, true] {
        let setup = Setup::new();
        setup.server.with(|state| state.break_at = Some(5000));
        assert_eq!(setup.load().unwrap_err().kind(), ErrorKind::Connection);
        assert_eq!(setup.saved_weights(), None);

        setup.server.with(|state| {
            state.break_at = None;
            state.ignore_ranges = ignore_ranges;
            state.requests.clear();
        });
        setup.load().unwrap();
        assert_eq!(setup.server.weight_downloads(), [5000]);
        assert_eq!(setup.saved_weights(), Some(setup.weights));
    }
}

#[test]
fn a_corrupt_download_is_thrown_away() {
    let setup = Setup::new();
    setup.server.with(|state| state.corrupt = true);
    let error = setup.load().unwrap_err().to_string();
    assert!(error.contains("checksum"), "{error}");
    assert_eq!(setup.saved_weights(), None);

    setup.server.with(|state| state.corrupt = false);
    setup.load().unwrap();
    assert_eq!(setup.saved_weights(), Some(setup.weights));
}

#[test]
fn a_file_of_unknown_length_is_refused() {
    let setup = Setup::new();
    setup.server.with(|state| state.omit_lengths = true);
    let error = setup.load().unwrap_err().to_string();
    assert!(error.contains("gives no length"), "{error}");
    assert_eq!(setup.saved_weights(), None);
}

#[test]
fn threads_that_load_one_model_download_it_once() {
    let setup = Setup::new();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| setup.load().unwrap());
        }
    });
    assert_eq!(setup.server.weight_downloads(), [0]);
}

#[test]
fn the_token_goes_to_the_hub_and_nowhere_else() {
    let (setup, store) = (Setup::new(), Setup::new().server);
    setup.server.with(|state| {
        state.required_token = Some("hf_secret");
        state.redirect_to = Some(store.endpoint.clone());
    });
    let error = setup.load().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Auth);
    assert!(error.to_string().contains("HF_TOKEN"), "{error}");

    let hub = setup.hub().with_token("hf_secret");
    assert!(!format!("{:?}", hub.model("acme/tiny")).contains("hf_secret"));
    LocalModel::load(hub.model("acme/tiny")).unwrap();
    assert_eq!(store.weight_downloads(), [0]);
    assert!(store.with(|state| state.requests.iter().all(|r| r.token.is_none())));
}

#[test]
fn a_wrong_name_is_explained() {
    let setup = Setup::new();
    let error = |hub: Hub, name| {
        let error = LocalModel::load(hub.model(name)).unwrap_err().to_string();
        error.replace(&setup.server.endpoint, "HUB")
    };
    insta::assert_snapshot!(error(setup.hub(), "acme/tinny"), @"HUB has no model acme/tinny with a config.json at revision main");
    insta::assert_snapshot!(error(setup.hub(), "acme/../tiny"), @"`acme/../tiny` is neither a folder nor a model name such as `owner/name` or `owner/name@revision`");
    insta::assert_snapshot!(error(setup.hub().with_offline(true), "acme/tiny"), @"the hub is set to offline, and the cache of acme/tiny has no config.json");
}

/// Runs itself in a child process, because the environment is shared by all threads.
#[test]
fn the_environment_sets_the_endpoint_the_cache_and_the_token() {
    if env::var_os("BESPEAK_TEST_CHILD").is_some() {
        LocalModel::load("acme/tiny").unwrap();
        return;
    }
    let cases = [
        ("hf_stale\n", ("HF_TOKEN", "hf_secret"), true),
        ("hf_secret\n", ("HF_TOKEN", ""), true),
        ("hf_secret\n", ("HF_TOKEN_PATH", "nowhere"), false),
        ("hf_secret\n", ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"), false),
    ];
    for (saved_token, (name, value), is_let_in) in cases {
        let setup = Setup::new();
        (setup.server).with(|state| state.required_token = Some("hf_secret"));
        fs::write(setup.cache.path().join("token"), saved_token).unwrap();
        let child = Command::new(env::current_exe().unwrap())
            .arg("the_environment_sets_the_endpoint")
            .env("BESPEAK_TEST_CHILD", "1")
            .env("HF_ENDPOINT", &setup.server.endpoint)
            .env("HF_HOME", setup.cache.path())
            .env_remove("HF_HUB_CACHE")
            .env_remove("HF_HUB_DISABLE_IMPLICIT_TOKEN")
            .env_remove("HF_HUB_OFFLINE")
            .env_remove("HF_TOKEN")
            .env_remove("HF_TOKEN_PATH")
            .env(name, value)
            .output()
            .unwrap();
        assert_eq!(child.status.success(), is_let_in, "{name}: {child:?}");
        let weights = setup.cache.path().join("hub").join(weights_path());
        assert_eq!(weights.exists(), is_let_in);
    }
}
