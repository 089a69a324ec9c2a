"""The store's own tables. To change them, append a step: stores record how many they have had."""

STEPS = [
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

    CREATE TABLE templates (
        id INTEGER PRIMARY KEY,
        site TEXT NOT NULL,
        url_shape TEXT NOT NULL,
        layout BLOB NOT NULL,
        seen INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX templates_by_site ON templates (site, seen);

    CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        url TEXT NOT NULL,
        digest TEXT NOT NULL,
        title TEXT NOT NULL,
        template INTEGER NOT NULL REFERENCES templates,
        state TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'labelled', 'skipped')),
        reason TEXT NOT NULL,
        doubt REAL,
        novelty REAL NOT NULL,
        opened INTEGER NOT NULL DEFAULT 0,
        added_at TEXT NOT NULL,
        UNIQUE (url, digest)
    );
    CREATE INDEX pages_by_template ON pages (template, state, doubt DESC, novelty DESC);
    CREATE INDEX pages_by_title ON pages (template, title);
    CREATE INDEX pages_by_state ON pages (state, reason, template);

    CREATE TABLE contents (
        page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
        detail BLOB NOT NULL,
        words BLOB NOT NULL,
        html BLOB NOT NULL
    );

    CREATE TABLE labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        page INTEGER NOT NULL REFERENCES pages,
        origin TEXT NOT NULL CHECK (origin IN ('person', 'model', 'import')),
        data TEXT NOT NULL,
        saved_at TEXT NOT NULL
    );
    CREATE INDEX labels_by_page ON labels (page, id);
    CREATE VIEW current_labels AS
        SELECT * FROM labels WHERE id IN (SELECT max(id) FROM labels GROUP BY page);

    CREATE TABLE versions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        hash TEXT NOT NULL,
        reason TEXT NOT NULL,
        scores TEXT NOT NULL,
        trained_on TEXT NOT NULL,
        created_at TEXT NOT NULL,
        model BLOB NOT NULL
    );

    CREATE TABLE promotions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER NOT NULL REFERENCES versions,
        back_to INTEGER REFERENCES promotions,
        reason TEXT NOT NULL,
        promoted_at TEXT NOT NULL
    );
    """,
    # A label whose data is null withdraws the page's earlier ones.
    """
    DROP VIEW current_labels;
    CREATE VIEW current_labels AS SELECT * FROM labels
        WHERE id IN (SELECT max(id) FROM labels GROUP BY page) AND data != 'null';
    """,
    # A version that a repair made lists the pages that the repair labelled.
    """
    ALTER TABLE versions ADD COLUMN repair_pages TEXT;
    UPDATE versions SET repair_pages = (
        SELECT json_group_array(page) FROM labels WHERE origin = 'model'
        AND julianday(saved_at) - julianday(created_at) BETWEEN 0 AND 1.0 / 1440
    ) WHERE reason LIKE 'repair of %';
    """,
    # The time of a page's response. A crawl saved its pages as they came, and an import did not.
    """
    ALTER TABLE pages ADD COLUMN time TEXT;
    UPDATE pages SET time = added_at WHERE reason NOT IN ('imported', 'import', 'person', 'model');
    """,
]
