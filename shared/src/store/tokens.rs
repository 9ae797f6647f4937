//! Tokens for programs. Only a hash of each is kept.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Time,
    db::{Batcher, Db, sql},
    policy::Role,
    store::{Result, Store, admin::actions::record_on_all},
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub name: String,
    pub role: Role,
    /// The only kinds that it may submit. Null leaves that to its role.
    pub kinds: Option<Vec<String>>,
    /// Gets a POST when one of its jobs ends.
    pub webhook: Option<String>,
    /// The `owner` of its jobs.
    pub owner: String,
    pub created_at: Time,
    pub created_by: String,
}

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Deserialize)]
pub struct Webhook {
    pub url: String,
    pub secret: String,
}

#[derive(Deserialize)]
struct Row {
    hash: String,
    name: String,
    role: Role,
    kinds: Option<String>,
    webhook: Option<String>,
    owner: String,
    created_at: Time,
    created_by: String,
}

impl Row {
    fn token(&self) -> Token {
        Token {
            name: self.name.clone(),
            role: self.role,
            // A list that cannot be read allows nothing.
            kinds: self.kinds.as_ref().map(|json| serde_json::from_str(json).unwrap_or_default()),
            webhook: self.webhook.clone(),
            owner: self.owner.clone(),
            created_at: self.created_at,
            created_by: self.created_by.clone(),
        }
    }
}

/// Finds tokens by their hashes. Nothing is cached, so a revoked token stops at once on every web. Requests that
/// arrive together share one query instead.
pub struct TokenFinder(Batcher<String, Option<Token>>);

impl TokenFinder {
    pub fn new(store: &Store) -> Self {
        Self(Batcher::new(store.db.clone(), |db, hashes| Box::pin(find(db, hashes))))
    }

    pub async fn find(&self, hash: String) -> Result<Option<Token>> {
        self.0.write(hash).await
    }
}

async fn find(db: &Db, hashes: &[String]) -> Result<Vec<Option<Token>>> {
    let rows: Vec<Row> = sql("SELECT * FROM tokens WHERE hash {in texts}").list(hashes).all(&db.reader).await?;
    Ok(hashes.iter().map(|hash| rows.iter().find(|row| row.hash == *hash).map(Row::token)).collect())
}

impl Store {
    /// False when the name is taken.
    pub async fn add_token(&self, token: &Token, hash: &str, webhook_secret: Option<&str>) -> Result<bool> {
        let kinds = token.kinds.as_ref().map(|kinds| serde_json::json!(kinds).to_string());
        let mut tx = self.db.begin().await?;
        let added =
            sql("INSERT INTO tokens (name, hash, owner, role, kinds, webhook, webhook_secret, created_at, created_by)
                         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (name) DO NOTHING")
            .bind(token.name.as_str())
            .bind(hash)
            .bind(token.owner.as_str())
            .bind(token.role.as_str())
            .bind(kinds.as_deref())
            .bind(token.webhook.as_deref())
            .bind(webhook_secret)
            .bind(token.created_at)
            .bind(token.created_by.as_str())
            .run(&mut tx)
            .await?;
        if added > 0 {
            record_on_all(&mut tx, &format!("create token {}", token.name), &token.created_by).await?;
        }
        tx.commit().await?;
        Ok(added > 0)
    }

    /// False when there is no such token.
    pub async fn revoke_token(&self, name: &str, who: &str) -> Result<bool> {
        let mut tx = self.db.begin().await?;
        let revoked = sql("DELETE FROM tokens WHERE name = $1").bind(name).run(&mut tx).await?;
        if revoked > 0 {
            record_on_all(&mut tx, &format!("revoke token {name}"), who).await?;
        }
        tx.commit().await?;
        Ok(revoked > 0)
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let rows: Vec<Row> = sql("SELECT * FROM tokens ORDER BY name").all(&self.db.reader).await?;
        Ok(rows.iter().map(Row::token).collect())
    }

    /// The webhook of the token that is this `owner`, unless that is revoked.
    pub async fn webhook_of(&self, owner: &str) -> Result<Option<Webhook>> {
        sql("SELECT webhook AS url, webhook_secret AS secret FROM tokens WHERE owner = $1 AND webhook IS NOT NULL")
            .bind(owner)
            .first(&self.db.reader)
            .await
    }
}
