//! Plants each kind of secret, provokes failures, and searches everything that comes out.

use reportq_testkit::{AZURITE_KEY, Azurite, Process, Stack, TOKEN, free_port};

use super::*;

fn assert_clean(output: &str) {
    // Logs may hold a secret percent-encoded, so only the letters before any punctuation are looked for.
    let key: String = AZURITE_KEY.chars().take_while(char::is_ascii_alphanumeric).collect();
    for secret in ["PLANTED", TOKEN, &key] {
        assert_eq!(output.lines().find(|line| line.contains(secret)), None);
    }
}

#[tokio::test]
async fn no_secret_is_in_help_or_in_a_refusal_to_start() {
    let app = App::embedded().await;
    let nowhere = format!("127.0.0.1:{}", free_port());
    let planted = [
        ("REPORTQ_DATABASE_URL", format!("postgres://me:PLANTED@{nowhere}/jobs")),
        ("REPORTQ_DATABASE_URL", "postgres://me:PLANTED@127.0.0.1:port/jobs".into()),
        ("REPORTQ_DATABASE_URL", format!("postgres://{nowhere}/jobs?password=PLANTED&sslmode=maybe")),
        ("AzureWebJobsStorage", format!("QueueEndpoint=http://{nowhere}/a;AccountName=a;AccountKey=PLANTED!")),
        ("AZURE_STORAGE_CONNECTION_STRING", "PLANTED".into()),
        ("REPORTQ_FILES", "http://127.0.0.1:port/a/files?sig=PLANTED".into()),
        ("REPORTQ_TOKEN", "PLANTED\u{7}".into()),
    ];
    let started = planted.iter().map(|(name, value)| (name, Process::start(app.command(&["web"]).env(name, value))));
    for (name, mut web) in started.collect::<Vec<_>>() {
        assert!(!web.ended().await.success() && web.log().contains(name), "{name}: {}", web.log());
        assert_clean(&web.log());
    }
    let more = ["REPORTQ_OIDC_CLIENT_SECRET", "AzureWebJobsStorage__clientSecret"].map(|name| (name, "PLANTED"));
    for command in ["help", "up", "web", "worker", "doctor", "jobs", "poison"] {
        let words = if command == "help" { vec!["--help"] } else { vec![command, "--help"] };
        let output = app.command(&words).envs(planted.clone()).envs(more).output().unwrap();
        let help = String::from_utf8(output.stdout).unwrap();
        assert!(help.contains("REPORTQ_TOKEN"), "{command}");
        assert_clean(&help);
    }
}

#[tokio::test]
async fn no_secret_is_in_a_log_page_error_or_metric_while_services_fail() {
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    let Some(_provider) = provider::start(&mut app).await else { return };
    let (nowhere, metrics) = (free_port(), free_port());
    let database = app.env["REPORTQ_DATABASE_URL"].replace('@', ":PLANTED@");
    app.set("REPORTQ_DATABASE_URL", database).set("REPORTQ_LOG", "trace,reqwest::connect=trace,sqlx::query=trace");
    app.set("REPORTQ_OIDC_CLIENT_SECRET", "PLANTED");
    let endpoints = format!("QueueEndpoint=http://127.0.0.1:{nowhere}/a;BlobEndpoint=http://127.0.0.1:{nowhere}/a");
    let accounts = [
        Azurite::connection_string_for(nowhere, nowhere),
        format!("{endpoints};SharedAccessSignature=sv=2025-11-05&sp=rwdlacup&sig=PLANTED"),
    ];
    for (account, last) in accounts.into_iter().zip([false, true]) {
        app.set("AzureWebJobsStorage", account).env.remove("REPORTQ_METRICS_LISTEN");
        let worker = app.worker();
        app.set("REPORTQ_METRICS_LISTEN", format!("127.0.0.1:{metrics}"));
        let web = app.web().await;
        let id = accepted(app.submitting(probe())).await;
        provider::session(&app, "ada operator").await;
        worker.logs("unavailable").await;

        let everything = async || {
            let job = format!("/jobs/{id}");
            let paths = ["/", "/dashboard", "/queues", "/poison", "/workers", &job, "/readyz", "/api/queues"];
            let mut requests = Vec::from(paths.map(|path| app.request(Method::GET, path)));
            requests.push(app.uploading(form(TABLE)));
            requests.push(app.request(Method::POST, "/poison/sync"));
            requests.push(app.http.get(app.url("/api/stats")).bearer_auth("PLANTED"));
            requests.push(app.http.post(app.url("/sign-in")).form(&[("token", "PLANTED")]));
            requests.push(app.http.get(format!("http://127.0.0.1:{metrics}/metrics")));
            for response in futures::future::join_all(requests.into_iter().map(RequestBuilder::send)).await {
                let response = response.unwrap();
                assert_clean(&format!("{:?}", response.headers()));
                assert_clean(&response.text().await.unwrap());
            }
        };
        everything().await;
        if last {
            app.postgres.as_ref().unwrap().crash();
            everything().await;
            assert!(web.log().contains("the database is unavailable"));
        }
        for failure in ["the queue is unavailable", "the file store is unavailable", "a sign-in failed"] {
            assert!(web.log().contains(failure), "{failure}");
        }
        assert_clean(&(web.log() + &worker.log()));
    }
}
