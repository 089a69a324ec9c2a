<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  {% for entry in site.products + site.articles %}<url><loc>{{ site.url }}{{ entry.path }}</loc></url>
  {% endfor %}
</urlset>
