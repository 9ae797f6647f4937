//! `reportq.submit`, called as an application's own role.

use reportq_testkit::{Postgres, Process, Stack};

use super::*;

async fn start(stack: Stack) -> Option<(App, Process)> {
    let mut app = App::new(stack).await?;
    let web = app.configure("[queues.mail]\n[kinds.probe]\nqueue = 'mail'").web().await;
    database(&app).psql(
        "CREATE ROLE shop; GRANT USAGE ON SCHEMA reportq TO shop; GRANT EXECUTE ON FUNCTION reportq.submit TO shop;
         CREATE ROLE guest; GRANT USAGE ON SCHEMA reportq TO guest",
    );
    Some((app, web))
}

fn database(app: &App) -> &Postgres {
    app.postgres.as_ref().unwrap()
}

/// The code and the text of the error that `role` gets.
fn refusal(app: &App, role: &str, call: &str) -> String {
    database(app).psql(&format!(
        "CREATE FUNCTION pg_temp.try() RETURNS text LANGUAGE plpgsql AS $$
         BEGIN PERFORM {call}; RETURN 'accepted'; EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE || ' ' || SQLERRM; END $$;
         SET SESSION AUTHORIZATION {role}; SELECT pg_temp.try()"
    ))
}

#[tokio::test]
async fn a_commit_makes_a_job_and_a_rollback_none() {
    for stack in [Stack::Postgres, Stack::Scaled] {
        let Some((app, _web)) = start(stack).await else { return };
        let _worker = app.worker();
        let submit = |arguments: &str, end: &str| {
            database(&app)
                .psql(&format!("SET SESSION AUTHORIZATION shop; BEGIN; SELECT reportq.submit({arguments}); {end}"))
        };
        submit("'probe'", "ROLLBACK");
        assert_eq!(stored_jobs(&app).await, 0);

        let keyed = r#"'probe', '{"sleep_ms": 1}', key => 'order-1'"#;
        let id = submit(keyed, "COMMIT");
        let job = app.job_in(&id, "succeeded").await;
        assert_eq!([&job["queue"], &job["owner_name"], &job["group"]], ["mail", "shop", "shop"]);
        assert_eq!(submit(keyed, "COMMIT"), id);

        let later = submit(r#"'probe', run_at => '2999-01-01 10:00+01', "group" => 'ada'"#, "COMMIT");
        let job = app.job_in(&later, "queued").await;
        assert_eq!([&job["run_at"], &job["group"]], ["2999-01-01T09:00:00.000Z", "ada"]);
        assert_eq!(app.get("/api/stats").await["jobs"]["queued"], 1);

        let refused_by_its_kind = submit(r#"'probe', '{"sleep": 1}'"#, "COMMIT");
        assert!(app.job_in(&refused_by_its_kind, "failed").await["error"].as_str().unwrap().contains("Bad params"));
    }
}

#[tokio::test]
async fn bad_arguments_and_other_roles_are_refused() {
    let Some((app, _web)) = start(Stack::Postgres).await else { return };
    let nested = |depth| format!("'probe', '{}'", (0..depth).fold(json!(1), |value, _| json!({ "a": value })));
    for (arguments, words) in [
        ("'prob'", "22023 unknown job kind 'prob'; the kinds are: probe, report"),
        ("NULL", "22023 unknown job kind"),
        ("'reportq-webhook'", "22023 unknown job kind"),
        ("'probe', '[]'", "22023 params must be a JSON object"),
        ("'probe', NULL", "22023 params must be a JSON object"),
        ("'probe', jsonb_build_object('a', repeat('x', 48000))", "22023 params are over the limit"),
        (&nested(33), "22023 params nest deeper"),
        (r#"'probe', '{"a": [-1e400]}'"#, "22023 params hold a number"),
        ("'probe', run_at => 'infinity'", "22023 run_at"),
        ("'probe', key => ''", "22023 a key"),
        (r#"'probe', "group" => ''"#, "22023 a group"),
        (&nested(32), "accepted"),
        ("'probe', key => 'once'", "accepted"),
        (r#"'probe', '{"sleep_ms": 1}', key => 'once'"#, "23505 this key"),
    ] {
        let refusal = refusal(&app, "shop", &format!("reportq.submit({arguments})"));
        assert!(refusal.starts_with(words), "{arguments}: {refusal}");
    }
    assert!(refusal(&app, "guest", "reportq.submit('probe')").contains("permission denied"));
    assert!(refusal(&app, "shop", "1 FROM reportq.jobs").contains("permission denied"));
    assert_eq!(stored_jobs(&app).await, 2);
}
