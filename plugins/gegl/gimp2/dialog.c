/* A dialog made from an operation's properties. */
#include "gegl/gimp2/job.h"
#include "gegl/names.h"

#include <gegl-plugin.h>
#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>
#include <stdbool.h>

#define SPACING 6
#define PREVIEW_SIDE 360

typedef struct dialog {
    pt_job *job;
    GtkWidget *window, *preview, *message;
} dialog;

static const Babl *preview_format(gint32 drawable) {
    if (gimp_drawable_is_rgb(drawable))
        return babl_format(gimp_drawable_has_alpha(drawable) ? "R'G'B'A u8" : "R'G'B' u8");
    return babl_format(gimp_drawable_has_alpha(drawable) ? "Y'A u8" : "Y' u8");
}

/* The filter runs at full size, since its result depends on the scale. */
static void draw_preview(GimpPreview *preview, const dialog *self) {
    int width, height, left, top, right, bottom;
    gimp_preview_get_size(preview, &width, &height);
    gimp_preview_untransform(preview, 0, 0, &left, &top);
    gimp_preview_untransform(preview, width, height, &right, &bottom);
    double scale = MAX((double)width / MAX(right - left, 1), (double)height / MAX(bottom - top, 1));
    GeglRectangle view = {(int)ceil(left * scale), (int)ceil(top * scale),
                          MAX((int)((right - left) * scale), 1),
                          MAX((int)((bottom - top) * scale), 1)};

    const Babl *format = preview_format(self->job->drawable);
    gsize bytes = babl_format_get_bytes_per_pixel(format);
    g_autofree guchar *scaled = g_malloc0_n((gsize)view.width * view.height, bytes);
    gegl_node_blit(self->job->filter, scale, &view, format, scaled, GEGL_AUTO_ROWSTRIDE,
                   GEGL_BLIT_DEFAULT);

    /* The widget's shape is only roughly the picture's. */
    guchar *shown = g_malloc_n((gsize)width * height, bytes);
    for (gsize y = 0; y < (gsize)height; y++)
        for (gsize x = 0; x < (gsize)width; x++)
            memcpy(shown + (y * width + x) * bytes,
                   scaled +
                       (y * view.height / height * view.width + x * view.width / width) * bytes,
                   bytes);
    gimp_preview_draw_buffer(preview, shown, width * (int)bytes);
    g_free(shown);

    const char *said = self->job->failure ? self->job->failure : self->job->note;
    gtk_label_set_text(GTK_LABEL(self->message), said ? said : "");
    gtk_widget_set_visible(self->message, said != NULL);
}

static void settings_changed(const dialog *self) {
    g_clear_pointer(&self->job->failure, g_free);
    g_clear_pointer(&self->job->note, g_free);
    gimp_preview_invalidate(GIMP_PREVIEW(self->preview));
}

static void aux_changed(GimpIntComboBox *box, const dialog *self) {
    int aux;
    if (!gimp_int_combo_box_get_active(box, &aux))
        return;
    pt_job_set_aux(self->job, aux);
    settings_changed(self);
}

static void add_row(GtkTable *table, int row, const char *label, GtkWidget *widget) {
    gimp_table_attach_aligned(table, 0, row, label, 0, 0.5F, widget, 2, FALSE);
}

static gboolean is_typed(G_GNUC_UNUSED GBinding *binding, const GValue *choice, GValue *typed,
                         G_GNUC_UNUSED gpointer user) {
    g_value_set_boolean(typed, g_value_get_enum(choice) == 0);
    return TRUE;
}

static GtkWidget *make_entry(GObject *settings, const char *name) {
    GtkWidget *entry = gimp_prop_entry_new(settings, name, -1);
    g_autofree char *list = g_strconcat(name, PT_CHOICE_SUFFIX, NULL);
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(settings), list))
        g_object_bind_property_full(settings, list, entry, "sensitive", G_BINDING_SYNC_CREATE,
                                    is_typed, NULL, NULL, NULL);
    return entry;
}

static void add_property(GtkTable *table, int row, GObject *settings, GParamSpec *spec) {
    const char *name = spec->name;
    g_autofree char *label = g_strconcat(g_param_spec_get_nick(spec), ":", NULL);
    if (GEGL_IS_PARAM_SPEC_INT(spec)) {
        const GeglParamSpecInt *ui = GEGL_PARAM_SPEC_INT(spec);
        gimp_prop_scale_entry_new(settings, name, table, 0, row, label, ui->ui_step_small,
                                  ui->ui_step_big, 0, TRUE, ui->ui_minimum, ui->ui_maximum);
    } else if (GEGL_IS_PARAM_SPEC_DOUBLE(spec)) {
        const GeglParamSpecDouble *ui = GEGL_PARAM_SPEC_DOUBLE(spec);
        gimp_prop_scale_entry_new(settings, name, table, 0, row, label, ui->ui_step_small,
                                  ui->ui_step_big, ui->ui_digits, TRUE, ui->ui_minimum,
                                  ui->ui_maximum);
    } else if (G_IS_PARAM_SPEC_BOOLEAN(spec)) {
        add_row(table, row, NULL, gimp_prop_check_button_new(settings, name, NULL));
    } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
        add_row(table, row, label, gimp_prop_enum_combo_box_new(settings, name, 0, 0));
    } else {
        add_row(table, row, label, make_entry(settings, name));
    }
}

static GtkTable *add_table(GtkWidget *parent) {
    GtkTable *table = GTK_TABLE(gtk_table_new(1, 3, FALSE));
    gtk_table_set_row_spacings(table, SPACING);
    gtk_table_set_col_spacings(table, SPACING);
    gtk_container_add(GTK_CONTAINER(parent), GTK_WIDGET(table));
    return table;
}

static GtkWidget *make_controls(dialog *self) {
    pt_job *job = self->job;
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(job->settings), &count);
    GtkWidget *column = gtk_vbox_new(FALSE, SPACING);
    GtkTable *table = add_table(column), *experts = NULL;
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(job->settings), PT_EXPERT_SWITCH)) {
        GtkWidget *expander = gimp_prop_expander_new(job->settings, PT_EXPERT_SWITCH, NULL);
        gtk_container_add(GTK_CONTAINER(column), expander);
        experts = add_table(expander);
    }
    int rows[2] = {0, 0};
    for (guint i = 0; i < count; i++) {
        bool is_expert = gegl_param_spec_get_property_key(specs[i], "visible");
        if (strcmp(specs[i]->name, PT_EXPERT_SWITCH) != 0 &&
            strcmp(specs[i]->name, PT_RECORD_PROPERTY) != 0)
            add_property(is_expert ? experts : table, rows[is_expert]++, job->settings, specs[i]);
    }
    if (pt_takes_reference(job->filter)) {
        GtkWidget *box = gimp_drawable_combo_box_new(NULL, NULL);
        gimp_int_combo_box_connect(GIMP_INT_COMBO_BOX(box), job->aux, G_CALLBACK(aux_changed),
                                   self);
        add_row(table, rows[0], "Reference:", box);
    }
    return column;
}

gboolean pt_job_ask(pt_job *job) {
    gimp_ui_init("pixtally", TRUE);
    g_object_set_data(G_OBJECT(job->filter), PT_DIALOG_DATA, job);
    const char *title = gegl_operation_get_key(gegl_node_get_operation(job->filter), "title");
    dialog self = {
        .job = job,
        .window = gimp_dialog_new(title, "pixtally", NULL, 0, NULL, NULL, "_Cancel",
                                  GTK_RESPONSE_CANCEL, "_OK", GTK_RESPONSE_OK, NULL),
        .preview = gimp_zoom_preview_new_from_drawable_id(job->drawable),
        .message = gtk_label_new(NULL),
    };
    gimp_window_set_transient(GTK_WINDOW(self.window));
    gtk_label_set_line_wrap(GTK_LABEL(self.message), TRUE);
    gtk_widget_set_size_request(self.preview, PREVIEW_SIDE, PREVIEW_SIDE);

    GtkWidget *column = gtk_vbox_new(FALSE, 2 * SPACING);
    gtk_box_pack_start(GTK_BOX(column), make_controls(&self), FALSE, FALSE, 0);
    gtk_box_pack_start(GTK_BOX(column), self.message, FALSE, FALSE, 0);
    GtkWidget *row = gtk_hbox_new(FALSE, 2 * SPACING);
    gtk_container_set_border_width(GTK_CONTAINER(row), 2 * SPACING);
    gtk_box_pack_start(GTK_BOX(row), self.preview, TRUE, TRUE, 0);
    gtk_box_pack_start(GTK_BOX(row), column, FALSE, FALSE, 0);
    gtk_container_add(GTK_CONTAINER(gtk_dialog_get_content_area(GTK_DIALOG(self.window))), row);
    gtk_widget_show_all(row);

    g_signal_connect(self.preview, "invalidated", G_CALLBACK(draw_preview), &self);
    gulong watch =
        g_signal_connect_swapped(job->settings, "notify", G_CALLBACK(settings_changed), &self);
    gboolean accepted = gimp_dialog_run(GIMP_DIALOG(self.window)) == GTK_RESPONSE_OK;
    g_signal_handler_disconnect(job->settings, watch);
    gtk_widget_destroy(self.window);
    return accepted;
}
