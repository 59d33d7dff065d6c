<View className="dpbd">
  <Style>
{% include "style.css" %}
  </Style>
  <Markdown value="$dpbd_banner"/>
  <View className="dpbd-demonstration">
    <View className="dpbd-ask-why">
      <Header value="Highlight the words that decide the class, then pick it" size="4"/>
    </View>
    <View className="dpbd-ask-class">
      <Header value="Just pick the class. Highlights are optional here" size="4"/>
    </View>
    <View className="dpbd-ask-audit">
      <Header value="Quality check: just pick the class" size="4"/>
    </View>
<!-- dpbd: your config -->
{{ inner | safe }}
<!-- dpbd: end of your config -->
    {# Keys are handed out in order, so our labels come after the classes, and the style lifts them to the top. #}
    {% for part in layout.parts %}
    <View className="dpbd-labels">
      {% if layout.parts | length > 1 %}
      <Header value="In the {{ part.key }}:" size="5"/>
      {% endif %}
      <Labels name="{{ part.spans }}" toName="{{ part.name }}">
        <Label value="keyword" background="#d9a400"{% if part.name == layout.label_target %} hotkey="k"{% endif %}/>
        {% include "concepts.xml" %}

      </Labels>
    </View>
    {% endfor %}
    {% for part in layout.parts %}
    <View className="dpbd-concept" visibleWhen="region-selected" whenTagName="{{ part.spans }}">
      <TextArea name="{{ part.concept }}" toName="{{ part.name }}" perRegion="true" rows="1" maxSubmissions="1"
                editable="true" placeholder="File this highlight under a concept: type a name, then Enter"/>
    </View>
    {% endfor %}
    <View className="dpbd-help">
      <Header value="Press k, then drag over words. Click a highlight to file it under a new concept, or to link it to another with Alt+R. Grey marks are known concepts and entities, not your answer." size="4"/>
    </View>
  </View>
  <View className="dpbd-rules">
    {# A capital V keeps the key optional, so that plain text can still be imported. #}
    <Choices name="{{ layout.rules }}" toName="{{ layout.parts[0].name }}" choice="multiple" Value="${{ layout.candidates }}">
      <Choice value="_placeholder" style="display:none" hotkey="{{ no_key }}"/>
    </Choices>
  </View>
  <View className="dpbd-hidden">
    <Choices name="{{ layout.ask }}" toName="{{ layout.parts[0].name }}" choice="single">
      <Choice value="dpbd-class" hotkey="{{ no_key }}"/>
      <Choice value="dpbd-audit" hotkey="{{ no_key }}"/>
    </Choices>
    {% for part in layout.parts %}
    <Labels name="{{ part.hints }}" toName="{{ part.name }}">
      <Label value="known" background="#9aa0a6" hotkey="{{ no_key }}"/>
    </Labels>
    {% endfor %}
  </View>
</View>
