//! PostgreSQL behind PgBouncer, which Azure's has built in.

use std::process::Command;

use reportq_testkit::{App, Process, Stack, free_port, tools};

use crate::support::{refused, run, whole_path};

/// Puts a pooler with these `settings` between `app` and its database.
async fn behind_pgbouncer(app: &mut App, settings: &str) -> Option<Process> {
    let program = tools::program(&["pgbouncer", "/usr/sbin/pgbouncer"])?;
    let (port, server, file) =
        (free_port(), app.postgres.as_ref().unwrap().port, app.home.path().join("pgbouncer.ini"));
    // It refuses to run as root.
    let as_root = std::os::unix::fs::MetadataExt::uid(&app.home.path().metadata().unwrap()) == 0;
    let ini = format!(
        "[databases]\npostgres = host=127.0.0.1 port={server} user=reportq\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
         default_pool_size = 50\n{settings}\n{}",
        if as_root { "user = postgres\n" } else { "" }
    );
    std::fs::write(&file, ini).unwrap();
    let mut pooler = Process::start(Command::new(program).arg(file));
    pooler.listening_on(port).await;
    app.set("REPORTQ_DATABASE_URL", format!("postgres://reportq@127.0.0.1:{port}/postgres"));
    Some(pooler)
}

#[tokio::test]
async fn session_mode_works_also_on_connections_that_others_have_used() {
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    let Some(_pooler) = behind_pgbouncer(&mut app, "pool_mode = session").await else { return };
    for _ in 0..2 {
        let (web, worker) = (app.web().await, app.worker());
        whole_path(&app).await;
        let (healthy, said) = run(&app, &["doctor"]).await;
        assert!(healthy, "{said}");
        assert!(!(web.log() + &worker.log()).contains("database is unavailable"));
    }
}

#[tokio::test]
async fn a_pooler_that_shares_sessions_is_refused_before_anything_is_set_on_them() {
    let Some(mut app) = App::new(Stack::Postgres).await else { return };
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 5",
        "pool_mode = statement",
    ] {
        let Some(_pooler) = behind_pgbouncer(&mut app, settings).await else { return };
        refused(&app, &["transaction mode", "pool_mode", "session"]).await;
    }
}
