<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:patchsift:findings</id>
<title>Likely security fixes</title>
<author><name>patchsift</name></author>
<updated>{% if let Some(item) = items.first() %}{{ item.found }}{% else %}1970-01-01T00:00:00Z{% endif %}</updated>
{%- for item in items %}
<entry>
<id>{{ self::entry_id(item) }}</id>
<title type="text">{{ item.subject }}</title>
<published>{{ item.date }}</published>
<updated>{{ item.found }}</updated>
{%- if let Some(url) = item.url %}
<link href="{{ url }}"/>
{%- endif %}
<category term="{{ item.confidence }}"/>
<content type="text">{{ self::printable(item.repository) }} {{ item.commit }}: score {{ "{:.3}"|format(item.score) }}, {{ item.confidence }} confidence
{%- if let Some(weakness) = item.weakness %}, weakness: {{ weakness }}{% endif %}</content>
</entry>
{%- endfor %}
</feed>
